// Wraps jest-circus, which runs one file at a time and tells the file's environment of every event.
'use strict';

const { witnessed } = require('./body.cjs');
const { Guard } = require('./guard.cjs');
const { onLoad } = require('./loader.cjs');
const { Run, hushChildren, inTree, quietly } = require('./record.cjs');

/** @param {any} test */
function titlesOf(test) {
  const titles = [];
  for (let at = test; at.parent; at = at.parent) titles.unshift(at.name);
  return titles;
}

/** The run of one test file. */
class File extends Run {
  /**
   * @param {string} path
   * @param {any} global of the file's own context
   */
  constructor(path, global) {
    super('jest');
    this.unit = inTree(path);
    this.global = global;
    this.guard = new Guard();
    /** @type {Map<object, 'waiting' | 'heard'>} */
    this.witnesses = new Map();
  }

  /**
   * @param {any} event
   * @param {any} state
   */
  handle({ name, test }, state) {
    switch (name) {
      case 'setup':
        this.guard.watch('', this.global, ['expect', 'test', 'it', 'describe']);
        this.guard.watchGlobals(this.global);
        this.guard.watchAssert();
        this.guard.watchMatchers(this.global);
        if (this.global.expect) this.guard.watch('expect()', this.global.expect);
        break;
      case 'add_test':
        // Not later, since a concurrent test's body is called before its test_start.
        this.place(state.currentDescribeBlock.children.slice(-1)[0]);
        break;
      case 'test_retry':
        if (this.witnesses.has(test)) this.witnesses.set(test, 'waiting');
        break;
      case 'test_start':
        this.begin(test, this.unit, titlesOf(test));
        break;
      case 'test_skip':
      case 'test_todo':
        this.tell(test, 'result', { outcome: 'skip' });
        break;
      case 'test_done':
        if (this.witnesses.get(test) !== 'waiting') this.tell(test, this.witnesses.get(test) || 'unplaced');
        this.tell(test, 'result', { outcome: test.errors.length > 0 ? 'fail' : test.failing ? 'skip' : 'pass' });
        break;
    }
  }

  /** @param {any} test */
  place(test) {
    if (this.witnesses.has(test) || typeof test.fn !== 'function' || test.fn[Symbol.toStringTag] === 'GeneratorFunction') return;
    this.witnesses.set(test, 'waiting');
    test.fn = witnessed(test.fn, {
      doneAt: test.fn.length > 0 ? 0 : -1,
      look: () => this.guard.check(this),
      heard: () => this.witnesses.set(test, 'heard'),
    });
  }

  /** @param {any} environment */
  listen(environment) {
    const { handleTestEvent } = environment;
    const handle = quietly(this.handle.bind(this));
    /** @type {(event: any, state: any) => unknown} */
    environment.handleTestEvent = (event, state) => {
      handle(event, state);
      return handleTestEvent && handleTestEvent.call(environment, event, state);
    };
    hushChildren(this.global.process.env);
  }
}

/**
 * @param {Function} runFile
 * @returns {(config: any, project: any, environment: any, runtime: any, path: string, ...rest: unknown[]) => Promise<any>}
 */
function observed(runFile) {
  return async (config, project, environment, runtime, path, ...rest) => {
    const file = new File(path, environment.global);
    const unhush = hushChildren();
    file.emit('open', { unit: file.unit });
    quietly(() => file.listen(environment))();
    let result;
    try {
      return (result = await runFile(config, project, environment, runtime, path, ...rest));
    } finally {
      if (!result || result.testExecError) file.emit('broken', { unit: file.unit });
      if (config.bail && (!result || result.numFailingTests > 0)) file.emit('partial');
      file.guard.check(file);
      file.emit('close');
      unhush();
    }
  };
}

function install() {
  onLoad(/\/@jest\/core\/build\/(jest|index)\.js$/, () => {
    if (!process.argv.some((arg) => /^(-v|--version|--help|--showConfig|--listTests)$/.test(arg))) new Run('jest').emit('start');
  });
  onLoad(/\/jest-circus\/(build\/)?runner\.js$/, (module) => {
    const { exports } = module;
    // One of the two files only passes on the other's export.
    if (module.children.some((child) => child.filename.endsWith('/build/runner.js'))) return;
    module.exports = typeof exports === 'function' ? observed(exports) : { __esModule: true, default: observed(exports.default) };
  });
}

module.exports = { install };
