// Vitest's workers keep each test's function in a WeakMap, which is where the witness goes in. The
// report is what a worker tells the main process.
'use strict';

const { witnessed } = require('./body.cjs');
const { Guard } = require('./guard.cjs');
const { Run, hushChildren, inTree, quietly } = require('./record.cjs');

const { apply } = Reflect;
const { hasOwnProperty } = Object.prototype;
const { isProxy } = require('util').types;
const ENDED = ['pass', 'fail', 'skip', 'todo'];

const guard = new Guard();
/** @type {Map<string, {task: any, run: Run, unit: string, titles: string[]}>} by the task's id */
const tasks = new Map();
/** @type {Set<object>} */
const placed = new Set();
/** @type {Set<object>} */
const adopted = new Set();

/** @param {any} file */
function collected(file) {
  const run = new Run('vitest');
  const unit = inTree(file.filepath);
  run.emit('open', { unit });
  /** @type {(task: any, titles: string[]) => void} */
  const index = (task, titles) => {
    tasks.set(task.id, { task, run, unit, titles });
    for (const child of task.tasks || []) index(child, [...titles, child.name]);
  };
  index(file, []);
}

/** @param {string} id */
function updated(id) {
  const { task, run, unit, titles } = tasks.get(id);
  const { state, errors = [] } = task.result || {};
  if (!ENDED.includes(state)) return;
  if (!task.tasks) return report(task);
  // A file that does not load, or a hook that throws.
  if (errors.length > 0) run.emit('broken', { unit });
  if (titles.length > 0) return;
  /** @type {(task: any) => void} */
  const sweep = (task) => (task.tasks ? task.tasks.forEach(sweep) : report(task));
  sweep(task);
  if (state === 'fail' && globalThis.__vitest_worker__.config.bail) run.emit('partial');
  guard.check(run);
  run.emit('close');
}

/** @param {any} test */
function report(test) {
  const { run, unit, titles } = tasks.get(test.id);
  if (!run.ids.has(test)) run.begin(test, unit, titles);
  const { state } = test.result || {};
  const outcome = state === 'pass' && !test.fails ? 'pass' : state === 'fail' || state === 'run' ? 'fail' : 'skip';
  if (outcome !== 'skip' && !placed.has(test)) run.tell(test, 'unplaced');
  run.tell(test, 'result', { outcome });
}

/**
 * @param {any} test
 * @param {Function} body
 */
function place(test, body) {
  placed.add(test);
  const wrapper = witnessed(body, {
    doneAt: -1,
    look: quietly(() => guard.check(tasks.get(test.id).run)),
    // expect.soft fails a test without throwing.
    heard: quietly(() => test.result.state !== 'fail' && tasks.get(test.id).run.tell(test, 'heard')),
  });
  const begin = quietly(() => {
    const { run, unit, titles } = tasks.get(test.id);
    run.begin(test, unit, titles);
  });
  /** @type {(this: unknown, ...args: unknown[]) => unknown} */
  return function (...args) {
    begin();
    return apply(wrapper, this, args);
  };
}

/** @param {any} worker Vitest's state, as its first file is about to load */
function adopt(worker) {
  adopted.add(worker);
  hushChildren();
  const listeners = {
    onCollected: quietly((/** @type {any[]} */ files) => files.forEach(collected)),
    onTaskUpdate: quietly((/** @type {[string][]} */ packs) => packs.forEach(([id]) => quietly(updated)(id))),
  };
  worker.rpc = new Proxy(worker.rpc, {
    get(rpc, name) {
      if (name !== 'onCollected' && name !== 'onTaskUpdate') return rpc[name];
      return (/** @type {any[]} */ ...args) => {
        listeners[name](args[0]);
        return rpc[name](...args);
      };
    },
  });
  if (adopted.size > 1) return;

  guard.watchGlobals(globalThis);
  guard.watchAssert();
  guard.watchMatchers(globalThis);
  guard.watch('', globalThis, ['expect', 'test', 'it', 'describe']);
  const expect = globalThis[Symbol.for('expect-global')];
  guard.watch('expect()', expect);
  guard.watch('chai.Assertion', Object.getPrototypeOf(expect(0)));
}

/**
 * @param {any} key
 * @param {any} value
 */
function intercept(key, value) {
  const worker = globalThis.__vitest_worker__;
  if (!worker || typeof key.id !== 'string' || !key.mode) return value;
  if (!adopted.has(worker)) quietly(adopt)(worker);
  const isBody = typeof value === 'function' && (key.type === 'test' || key.type === 'custom');
  return isBody && !placed.has(key) ? place(key, value) : value;
}

function install() {
  const [, program = '', ...args] = process.argv;
  if (/\/vitest(\.mjs)?$/.test(program) && !args.some((arg) => /^(-v|--version|-h|--help|list)$/.test(arg))) new Run('vitest').emit('start');
  if (!process.env.VITEST) return;

  const { set } = WeakMap.prototype;
  WeakMap.prototype.set = function (key, value) {
    let kept = value;
    try {
      // Other keys may be proxies, or have getters, that mind being asked.
      if (!isProxy(key) && hasOwnProperty.call(key, 'mode')) kept = intercept(key, value);
    } catch {
      // The map has its own complaint about such a key.
    }
    return apply(set, this, [key, kept]);
  };
}

module.exports = { install };
