// Writes events for the verifier to read.
'use strict';

// Taken now, before a test can mock them.
const { closeSync, openSync, readFileSync, writeSync } = require('fs');
const { stringify } = JSON;
const { hrtime, pid } = process;

const [tree, records] = readFileSync(`${__dirname}/../settings`, 'utf8').split('\n');

/**
 * Keeps a fault of the hook's from becoming the test's.
 * @template {(...args: any[]) => any} F
 * @param {F} fn
 * @returns {(...args: Parameters<F>) => ReturnType<F> | undefined}
 */
function quietly(fn) {
  return (...args) => {
    try {
      return fn(...args);
    } catch {
      return undefined;
    }
  };
}

/** @param {string} file */
function inTree(file) {
  return file.startsWith(`${tree}/`) ? file.slice(tree.length + 1) : file;
}

/**
 * Keeps the runners that tests start out of the account.
 * @param {NodeJS.ProcessEnv} env
 * @returns {() => void} what undoes it
 */
function hushChildren(env = process.env) {
  env.PROOFLOOP_WITNESS = 'off';
  return () => void (env.PROOFLOOP_WITNESS = 'on');
}

/** One start of a runner, or its work on one file. */
class Run {
  /** @param {string} runner */
  constructor(runner) {
    this.runner = runner;
    this.id = `${pid}.${hrtime().join('.')}`;
    /** @type {Map<object, string>} */
    this.ids = new Map();
  }

  /**
   * @param {string} kind
   * @param {Record<string, string>} [fields]
   */
  emit(kind, fields) {
    try {
      const line = stringify({ __proto__: null, run: this.id, runner: this.runner, kind, ...fields });
      const file = openSync(`${records}/events`, 'a');
      writeSync(file, `${line}\n`);
      closeSync(file);
    } catch {
      // The verifier sees what is missing.
    }
  }

  /**
   * Says that a test has begun, or begun again.
   * @param {object} test
   * @param {string} unit
   * @param {string[]} titles from the outermost suite's to the test's own
   */
  begin(test, unit, titles) {
    if (!this.ids.has(test)) this.ids.set(test, `${this.ids.size}`);
    this.tell(test, 'begin', { name: [unit, ...titles].join(' > '), unit, family: unit });
  }

  /**
   * @param {object} test
   * @param {string} kind
   * @param {Record<string, string>} [fields]
   */
  tell(test, kind, fields) {
    const id = this.ids.get(test);
    if (id !== undefined) this.emit(kind, { id, ...fields });
  }
}

module.exports = { Run, hushChildren, inTree, quietly };
