// A reporter for `node --test`. Node reports each file's tests in order, a parent's start before its children.
'use strict';
const path = require('path');
const records = require('./records.cjs');

const LONGEST_SELECTOR = 3500;
const THROWN = /^\w*Error\b.*/m;

function outcome(type, { skip, todo, details }) {
  const error = details.error && (details.error.cause || details.error);
  if (type === 'test:fail' && todo) return { state: 'skipped', expected_failure: true, ...records.failure(error) };
  if (type === 'test:fail') return { state: 'failed', ...records.failure(error) };
  if (skip) return { state: 'skipped', detail: skip === true ? '' : String(skip) };
  return { state: 'passed' };
}

module.exports = async function* report(events) {
  const folder = process.env.GLOVEBOX_NODE_RESULTS;
  const write = records.open(folder, 'node');
  const printed = new Map(); // by file: Node says only on stderr why a file did not load
  const started = new Set(); // the files that Node runs, as opposed to those that they import
  let titles = [];
  let family = []; // the results under the current top-level test or suite
  const below = new Map(); // the same results, by the id of each of their parents

  function add(result) {
    family.push(result);
    for (const parent of records.parents(result.id)) {
      if (!below.has(parent)) below.set(parent, []);
      below.get(parent).push(result);
    }
  }

  for await (const { type, data } of events) {
    if (type === 'test:stderr') {
      const file = records.relative(data.file);
      printed.set(file, ((printed.get(file) || '') + data.message).slice(-4000));
    }
    if (type === 'test:enqueue' && data.nesting === 0) started.add(records.relative(path.resolve(data.name)));
    if (type === 'test:start') titles = [...titles.slice(0, data.nesting), data.name];
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const file = records.relative(data.file || '.');
    const result = { file, seconds: data.details.duration_ms / 1000, ...outcome(type, data) };
    if (data.nesting === 0 && records.relative(path.resolve(data.name)) === file) {
      // The file stands for itself if it failed outside its tests, or declares none.
      const detail = printed.get(file) || result.detail;
      const [error] = THROWN.exec(detail || '') || [`The file ended with status ${data.details.error?.exitCode}.`];
      if (type === 'test:fail') write('result', { id: file, file, group: true, detail, errors: [error] });
      else if (!records.selection(folder, 'node')) write('result', { id: file, ...result });
      continue;
    }
    const names = [...titles.slice(0, data.nesting), data.name];
    const id = [file, ...names].join('::');
    const inside = below.get(id) || [];
    const onlySubtests = data.details.error?.failureType === 'subtestsFailed';
    if (onlySubtests) {
      const first = inside.find((each) => each.state === 'failed') || {};
      Object.assign(result, { detail: first.detail, errors: inside.flatMap((each) => each.errors || []) });
    }
    if (data.details.type !== 'suite') {
      // A subtest runs only inside its parent, so they are selected together.
      const own = [data.name, ...inside.map((each) => each.name)];
      const selector = [file, ...new Set(own)].join('::');
      add({ id, name: data.name, ...result });
      for (const each of [...inside, family.at(-1)]) {
        each.selector = selector.length > LONGEST_SELECTOR ? file : selector;
      }
    } else if (result.state !== 'passed' && !onlySubtests) {
      add({ id, name: data.name, ...result, group: true, selector: file });
    }
    if (data.nesting === 0) {
      for (const each of family.filter(({ detail }) => detail !== 'test name does not match pattern')) {
        write('result', started.has(each.file) ? each : { ...each, selector: '' });
      }
      family = [];
      below.clear();
    }
  }
  write('end', {});
};
