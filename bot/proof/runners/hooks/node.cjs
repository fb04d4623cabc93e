// Loaded into every Node process of the command, through NODE_OPTIONS. It acts only in a test runner.
'use strict';
const fs = require('fs');
const Module = require('module');
const path = require('path');
const records = require('./records.cjs');

const BOOLEAN = /^(true|false)$/;
const { env, argv } = process;
const script = argv[1] || '';

// Under `node --test`, each file has its own process. End those of files with no selected test.
function inNodeTest(folder) {
  delete env.GLOVEBOX_NODE_RESULTS;
  const [, ...files] = records.selection(folder, 'node').split('\n');
  if (files.length && !files.includes(records.relative(script))) process.exit(0);
}

// Remove flags from the command line. Those that take a value are given with a pattern for it.
function removeFlags(flags) {
  for (let index = argv.length - 1; index > 1; index--) {
    const [name, ...value] = argv[index].split('=');
    if (Object.keys(flags).includes(name)) {
      argv.splice(index, !value.length && flags[name].test(argv[index + 1] || '') ? 2 : 1);
    }
  }
}

// Jest and Vitest take the same kind of flags, and write the same JSON.
function inJestOrVitest(folder, runner, flags) {
  records.hideHooks();
  removeFlags({ '--bail': /^\d+$/, '-b': /^\d+$/ });
  const added = ['--bail=0', ...flags];
  const selection = records.selection(folder, runner);
  if (selection || fs.existsSync(path.join(folder, 'no-threshold'))) {
    removeFlags({ '--coverage': BOOLEAN, '--coverage.enabled': BOOLEAN });
    added.push(runner === 'jest' ? '--coverage=false' : '--coverage.enabled=false');
  }
  if (selection) {
    const { pattern, files } = JSON.parse(selection);
    removeFlags({ '-t': /./, '--testNamePattern': /./, '--passWithNoTests': BOOLEAN });
    added.push('--passWithNoTests=true');
    if (pattern) added.push(`--testNamePattern=${pattern}`);
    const paths = files.map((file) => path.join(env.GLOVEBOX_ROOT, file));
    added.push(...(runner === 'jest' ? paths.map((file) => `${file.replace(/[^\w/]/g, '.')}$`) : paths));
  }
  argv.splice(argv.includes('--') ? argv.indexOf('--') : argv.length, 0, ...added);
}

// Returns a new, empty report file. It stays empty if the runner crashes.
function newReport(folder, runner) {
  const file = records.newFile(folder, runner, '.json');
  fs.writeFileSync(file, '');
  return file;
}

function inJest(folder) {
  const report = newReport(folder, 'jest');
  const index = argv.findIndex((word) => /^--output-?file(=|$)/i.test(word));
  if (index < 0) return inJestOrVitest(folder, 'jest', ['--json', `--outputFile=${report}`]);
  const own = path.resolve(argv[index].split('=')[1] || argv[index + 1]);
  process.on('exit', () => fs.existsSync(own) && fs.copyFileSync(own, report));
  return inJestOrVitest(folder, 'jest', ['--json']);
}

function inVitest(folder) {
  const has = (flag) => argv.some((word) => word.split('=')[0] === flag);
  if (has('--outputFile') || has('--outputFile.json')) return; // the project's own report is read by `test-report`
  const shown = has('--reporter') ? [] : ['--reporter=default'];
  inJestOrVitest(folder, 'vitest', [...shown, '--reporter=json', `--outputFile.json=${newReport(folder, 'vitest')}`]);
}

function watchForMocha(folder) {
  const load = Module.prototype.load;
  Module.prototype.load = function (file, ...rest) {
    const loaded = load.call(this, file, ...rest);
    if (/\/mocha\/lib\/mocha\.c?js$/.test(file)) require('./mocha.cjs')(this.exports, folder);
    return loaded;
  };
}

// For the probes of bot/proof/blocks/probes.py, also in a module or in Jest. Tests replace what `fs` holds.
const { closeSync, openSync } = fs;
process.gloveboxWrite = (file) => closeSync(openSync(file, 'w'));

if (env.GLOVEBOX_NODE_RESULTS && env.NODE_TEST_CONTEXT) {
  inNodeTest(env.GLOVEBOX_NODE_RESULTS);
} else if (env.GLOVEBOX_RESULTS) {
  const folder = env.GLOVEBOX_RESULTS;
  // The shim took itself off PATH, and npm's scripts need it.
  const shim = path.join(env.GLOVEBOX_SHIMS, 'node');
  if (!(env.PATH || '').split(':').includes(shim)) env.PATH = `${shim}:${env.PATH}`;
  const asksOnly = argv.some((word) => /^(--version|--help|-h|--listTests|--showConfig|--clearCache|list|bench)$/.test(word));
  if (/\/jest(\.js)?$|\/react-scripts\/scripts\/test\.js$/.test(script) && !asksOnly) inJest(folder);
  else if (/\/vitest(\.mjs)?$/.test(script) && !asksOnly) inVitest(folder);
  else watchForMocha(folder);
}
