// Listens to Mocha's Runner, as a reporter does.
'use strict';

const { witnessed } = require('./body.cjs');
const { Guard } = require('./guard.cjs');
const { onLoad } = require('./loader.cjs');
const { Run, hushChildren, inTree, quietly } = require('./record.cjs');

/** @param {any} test */
const unitOf = (test) => inTree(test.file || test.parent.file || '');

/**
 * @param {any} runner
 * @param {Guard} guard
 * @returns {() => void} what ends the run
 */
function follow(runner, guard) {
  const run = new Run('mocha');
  const unhush = hushChildren();
  // A retry is a copy of the test, with the witness of the first try around its body.
  const first = (/** @type {any} */ test) => (test.retriedTest && test.retriedTest()) || test;
  /** @type {(event: string, listener: (test: any) => void) => void} */
  const on = (event, listener) => runner.prependListener(event, quietly(listener));
  /** @type {(test: any, outcome: string) => void} */
  const report = (test, outcome) => {
    if (!run.ids.has(first(test))) run.begin(first(test), unitOf(test), test.titlePath());
    run.tell(first(test), 'result', { outcome });
  };

  run.emit('open');
  on('test', (test) => {
    run.begin(first(test), unitOf(test), test.titlePath());
    if (test !== first(test) || !test.fn) return;
    test.fn = witnessed(test.fn, { doneAt: test.async ? 0 : -1, look: () => guard.check(run), heard: () => run.tell(test, 'heard') });
  });
  on('pass', (test) => report(test, 'pass'));
  on('pending', (test) => report(test, 'skip'));
  on('fail', (test) => {
    if (test.type === 'test') report(test, 'fail');
    else run.emit('broken', { unit: unitOf(test) });
    if (runner.suite.bail()) run.emit('partial');
  });
  return () => {
    guard.check(run);
    run.emit('close');
    unhush();
  };
}

function install() {
  onLoad(/\/mocha\/lib\/runner\.c?js$/, ({ exports: Runner }) => {
    const guard = new Guard();
    const { run } = Runner.prototype;
    /** @type {(this: any, ...args: unknown[]) => unknown} */
    Runner.prototype.run = function (...args) {
      // With --parallel, the workers have the Runners.
      if (process.env.PROOFLOOP_WITNESS !== 'off') quietly(() => this.prependOnceListener('end', follow(this, guard)))();
      return run.apply(this, args);
    };
    guard.watchGlobals(globalThis);
    guard.watchAssert();
    guard.watch('mocha.Runner', Runner.prototype);
  });
}

module.exports = { install };
