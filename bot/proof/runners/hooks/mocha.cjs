// Makes Mocha report each test, run only the selected ones, and go on after a failure.
'use strict';
const records = require('./records.cjs');

module.exports = function patch(Mocha, folder) {
  const { run, loadFilesAsync } = Mocha.prototype;
  const selection = JSON.parse(records.selection(folder, 'mocha') || 'null');
  const unloaded = []; // files that threw as they loaded
  const idOf = (file, titles) => [file, ...titles].join('::');
  const [wantedIds, wantedFiles] = ['ids', 'files'].map((key) => new Set(selection ? selection[key] : []));
  const narrow = (files) => files.filter((file) => !selection || wantedFiles.has(records.relative(file)));

  function prepare(suite) {
    suite.bail(false);
    if (selection) {
      suite.tests = suite.tests.filter((test) => {
        const id = idOf(records.relative(test.file || '.'), test.titlePath());
        return [id, ...records.parents(id)].some((each) => wantedIds.has(each));
      });
    }
    suite.suites.forEach(prepare);
  }

  // Every file is loaded even for a selection, since any of them can hold hooks that all tests need.
  Mocha.prototype.loadFilesAsync = async function (...options) {
    if (!process.env.GLOVEBOX_RESULTS) return loadFilesAsync.apply(this, options);
    const files = this.files;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch((error) => unloaded.push({ file, error }));
    }
    this.files = files;
  };

  Mocha.prototype.run = function (...callback) {
    if (!process.env.GLOVEBOX_RESULTS) return run.apply(this, callback);
    const saved = records.hideHooks();
    const write = records.open(folder, 'mocha');
    this.options.bail = false;
    if (this.options.parallel) this.files = narrow(this.files);
    prepare(this.suite);
    // A file that did not load becomes a failing test, so that Mocha prints it and fails.
    for (const { file, error } of unloaded.filter((each) => narrow([each.file]).length)) {
      const test = new Mocha.Test(records.relative(file), () => Promise.reject(error));
      this.suite.addTest(Object.assign(test, { file, unloaded: true }));
    }
    const runner = run.apply(this, callback);

    function describe(test) {
      const file = records.relative(test.file || (test.parent && test.parent.file) || '.');
      if (test.unloaded) return { id: file, file, group: true };
      // A failed hook keeps the rest of its suite from running.
      if (test.type === 'hook' && test.parent.root) return { id: '(root hook)', group: true, scope: '', selector: '' };
      if (test.type === 'hook') return { id: idOf(file, test.titlePath().slice(0, -1)), file, group: true };
      return { id: idOf(file, test.titlePath()), file, seconds: (test.duration || 0) / 1000 };
    }
    runner.on('test', (test) => write('running', describe(test)));
    runner.on('pass', (test) => write('result', { ...describe(test), state: 'passed' }));
    runner.on('pending', (test) => write('result', { ...describe(test), state: 'skipped' }));
    runner.on('fail', (test, error) => write('result', { ...describe(test), state: 'failed', ...records.failure(error) }));
    runner.on('end', () => {
      write('end', { incomplete: Boolean(runner._abort) });
      Object.assign(process.env, saved); // a script may run Mocha again
    });
    return runner;
  };
};
