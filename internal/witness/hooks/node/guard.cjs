// Notices when a part of a runner, or something that assertions rest on, has been replaced.
'use strict';

const { getOwnPropertyDescriptor: describe, getOwnPropertyNames } = Object;

const GLOBALS = {
  Object: ['is', 'keys', 'entries'],
  JSON: ['stringify'],
  Math: ['abs'],
  Array: ['isArray'],
  Number: ['isNaN'],
};

/**
 * @param {object} owner
 * @param {string} name
 * @returns {any} the value, or the getter, which is not called
 */
function held(owner, name) {
  const property = describe(owner, name);
  return property && (property.get || property.value);
}

/**
 * Knows the mocks of node:test, Sinon, Jest and Vitest.
 * @param {any} value
 */
function isMock(value) {
  return typeof value === 'function' && Boolean(value.mock || value.isSinonProxy || value._isMockFunction);
}

class Guard {
  constructor() {
    /** @type {Map<string, () => boolean>} */
    this.probes = new Map();
  }

  /**
   * @param {string} label
   * @param {() => boolean} isIntact
   */
  probe(label, isIntact) {
    this.probes.set(label, isIntact);
  }

  /**
   * Watches some properties of an object, by default all its functions.
   * @param {string} label
   * @param {object} owner
   * @param {string[]} [names]
   * @param {(value: any) => boolean} [isAllowed]
   */
  watch(label, owner, names, isAllowed = () => false) {
    for (const name of names || getOwnPropertyNames(owner)) {
      const pristine = held(owner, name);
      if (typeof pristine !== 'function') continue;
      this.probe(label ? `${label}.${name}` : name, () => held(owner, name) === pristine || isAllowed(held(owner, name)));
    }
  }

  /** @param {any} global */
  watchGlobals(global) {
    for (const [name, names] of Object.entries(GLOBALS)) this.watch(name, global[name], names, isMock);
  }

  watchAssert() {
    const assert = require('assert');
    // CallTracker is deprecated, and some versions load it on first use.
    const names = getOwnPropertyNames(assert).filter((name) => name !== 'CallTracker');
    this.watch('assert', assert, names);
    this.watch('assert.strict', assert.strict, names);
  }

  /**
   * Watches the state that Jest's and Vitest's expect share.
   * @param {any} global
   */
  watchMatchers(global) {
    const state = global[Symbol.for('$$jest-matchers-object')];
    if (!state) return;
    this.watch('expect', state.matchers);
    const testers = () => (state.customEqualityTesters || []).length;
    const pristine = testers();
    this.probe('expect.addEqualityTesters', () => testers() === pristine);
  }

  /** @param {import('./record.cjs').Run} run */
  check(run) {
    this.probes.forEach((isIntact, name) => {
      try {
        if (isIntact()) return;
      } catch {
        return;
      }
      this.probes.delete(name);
      run.emit('tampered', { name });
    });
  }
}

module.exports = { Guard };
