// Writes the records of one call of a JavaScript runner. bot/proof/runners/records.py reads them.
'use strict';
const { existsSync, openSync, readFileSync, writeSync } = require('fs');
const path = require('path');

const { stringify } = JSON; // tests replace globals
const root = process.env.GLOVEBOX_ROOT;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;
const clean = (_, value) => (typeof value === 'string' ? value.slice(0, 4000).replace(LONE_SURROGATE, '?') : value);

exports.relative = (file) => path.relative(root, file.startsWith('file:') ? require('url').fileURLToPath(file) : file);

exports.newFile = (folder, runner, ending) =>
  path.join(folder, `${runner}-${Date.now()}-${process.pid}-${process.hrtime()[1]}${ending}`); // in the order of the calls

// Takes the hooks out of the environment that tests see, and returns the variables that restore it.
exports.hideHooks = () => {
  const { env } = process;
  const saved = { GLOVEBOX_RESULTS: env.GLOVEBOX_RESULTS, PATH: env.PATH };
  delete env.GLOVEBOX_RESULTS;
  env.PATH = env.PATH.split(':').filter((folder) => !folder.startsWith(env.GLOVEBOX_SHIMS)).join(':');
  return saved;
};

// Returns the text of the runner's selection, or '' if every test is to run.
exports.selection = (folder, runner) => {
  const file = path.join(folder, `${runner}.select`);
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
};

// Returns a function that writes one record.
exports.open = (folder, runner) => {
  const file = openSync(exports.newFile(folder, runner, '.jsonl'), 'a');
  const write = (event, fields) => writeSync(file, `${stringify({ ...fields, event }, clean)}\n`);
  write('start', { narrowed: Boolean(exports.selection(folder, runner)) });
  return write;
};

// Returns the ids of a test's file, and of each suite or test around it.
exports.parents = (id) => [...id.matchAll(/(?=::)/g)].map(({ index }) => id.slice(0, index));

exports.failure = (error) => {
  const message = error && error.message !== undefined ? `${error.name}: ${error.message}` : String(error);
  return { errors: [message], detail: String((error && error.stack) || message) };
};
