// node:test exports none of its classes, but a Test is an AsyncResource, and shows itself to a setter
// there as it is made. Each file's process speaks for its own tests.
'use strict';

const { AsyncResource } = require('async_hooks');
const { isMainThread } = require('worker_threads');
const { witnessed } = require('./body.cjs');
const { Guard } = require('./guard.cjs');
const { Run, hushChildren, inTree, quietly } = require('./record.cjs');

const { apply, defineProperty, getPrototypeOf } = Reflect;

const run = new Run('node --test');
const guard = new Guard();
const entry = process.argv[1] || '';
const isChild = isMainThread && Boolean(process.env.NODE_TEST_CONTEXT);
const isParent = isMainThread && !isChild && process.execArgv.includes('--test');

let hasTests = false;
let hasFailures = false;

/** @param {any} test */
const kindOf = (test) => test.constructor.name;

/** @param {any} test */
function begin(test) {
  const titles = [];
  let top = test;
  for (let at = test; at.parent; at = at.parent) titles.unshift((top = at).name);
  // Without isolation, the parent loads every file itself.
  const file = isParent ? top.entryFile || top.loc.file : entry;
  run.begin(test, inTree(file), titles);
}

/** @param {any} test */
function report(test) {
  if (!test.parent) {
    if (kindOf(test) !== 'Test') return;
    guard.check(run);
    run.emit('close');
  } else if (kindOf(test) === 'Test' && !test.filtered) {
    if (!run.ids.has(test)) begin(test);
    const skipped = test.isTodo || (test.passed && (test.skipped || test.expectFailure));
    hasFailures = hasFailures || !(skipped || test.passed);
    run.tell(test, 'result', { outcome: skipped ? 'skip' : test.passed ? 'pass' : 'fail' });
  }
}

/** @param {any} test the first of this process to be made */
function patch(test) {
  /** @type {any} */
  let prototype = getPrototypeOf(test);
  while (kindOf(prototype) !== 'Test') prototype = getPrototypeOf(prototype);
  const { postRun, runInAsyncScope } = prototype;

  /** @type {(this: any, body: Function, self: unknown, ...args: unknown[]) => unknown} */
  prototype.runInAsyncScope = function (body, self, ...args) {
    return apply(runInAsyncScope, this, [quietly(place)(this, body, args) || body, self, ...args]);
  };
  /** @type {(this: any, ...args: unknown[]) => unknown} */
  prototype.postRun = function (...args) {
    // Before, since postRun may start the next test, and after, since a subtest may fail this one.
    if (this.parent && this.passed) quietly(report)(this);
    const value = apply(postRun, this, args);
    quietly(report)(this);
    return value;
  };
  guard.watch('node:test Test', prototype);
}

function open() {
  hasTests = true;
  hushChildren();
  if (!isChild) watchRunner();
  run.emit('open', { unit: isParent ? '' : inTree(entry) });
}

function watchRunner() {
  const runner = require('node:test');
  guard.watch('node:test', runner, ['test', 'it', 'describe', 'suite', 'before', 'after', 'beforeEach', 'afterEach']);
}

/**
 * @param {any} test
 * @param {Function} body
 * @param {unknown[]} args
 */
function place(test, body, args) {
  const kind = kindOf(test);
  if (!['Test', 'Suite'].includes(kind) || !test.parent) return body;
  if (!hasTests) open();
  if (kind === 'Suite' || test.filtered) return body;
  begin(test);
  if (test.skipped) return body;
  return witnessed(body, {
    doneAt: args.length > 1 ? args.length - 1 : -1,
    look: () => guard.check(run),
    heard: () => run.tell(test, 'heard'),
  });
}

/** The innermost line of the stack that is neither Node's nor a hook's. */
function callingFrame() {
  const frames = String(new Error().stack).split('\n');
  return frames.find((frame) => /[ (:]\/.*:\d+/.test(frame) && !frame.includes(__dirname));
}

/** To node --test, a file with no tests is a test, which passes if its process exits with 0. */
function followFile() {
  const unit = inTree(entry);
  /** @type {any} */
  let thrown;
  /** @type {'itself' | 'library' | 'other'} */
  let endedBy = 'other';

  run.emit('open', { unit });
  process.on('uncaughtExceptionMonitor', (error) => (thrown = thrown || error));
  process.once('beforeExit', () => (endedBy = 'itself'));
  const { exit } = process;
  process.exit = function (...args) {
    const caller = quietly(callingFrame)() || '';
    endedBy = caller.includes(entry) ? 'itself' : caller.includes('/node_modules/') ? 'library' : 'other';
    return apply(exit, this, args);
  };

  /** @param {number} code */
  const finish = (code) => {
    if (hasTests) {
      if (code !== 0 && !hasFailures) run.emit('broken', { unit });
      return;
    }
    guard.check(run);
    const asserted = Boolean(thrown) && thrown.code === 'ERR_ASSERTION';
    if (code !== 0 && (thrown ? !asserted : endedBy === 'other')) {
      run.emit('broken', { unit });
    } else {
      run.begin(run, unit, []);
      if (endedBy === 'library') run.tell(run, 'unplaced');
      if (endedBy === 'itself' && code === 0 && !asserted) run.tell(run, 'heard');
      run.tell(run, 'result', { outcome: code === 0 ? 'pass' : 'fail' });
    }
    run.emit('close');
  };
  process.on('exit', quietly(finish));
}

function install() {
  guard.watchAssert();
  guard.watchGlobals(globalThis);
  if (isParent) run.emit('start');
  if (isChild) {
    hushChildren();
    watchRunner();
    followFile();
  }

  defineProperty(AsyncResource.prototype, 'subtests', {
    configurable: true,
    set(value) {
      defineProperty(this, 'subtests', { value, configurable: true, enumerable: true, writable: true });
      if (kindOf(this) !== 'Test') return;
      delete AsyncResource.prototype['subtests'];
      quietly(patch)(this);
    },
  });
}

module.exports = { install };
