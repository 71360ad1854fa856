// The witness: a wrapper around a test's body, which says when the body has ended well.
'use strict';

const { apply } = Reflect;
const { defineProperty } = Object;
const { then } = Promise.prototype;
const { isPromise } = require('util').types;

/**
 * @param {Function} body
 * @param {object} witness
 * @param {number} witness.doneAt which argument is the callback that ends the test, or -1
 * @param {() => void} witness.look called as the body begins and as it ends
 * @param {() => void} witness.heard
 * @returns {Function}
 */
function witnessed(body, { doneAt, look, heard }) {
  const ended = () => {
    look();
    heard();
  };

  /** @type {(this: unknown, ...args: any[]) => unknown} */
  const wrapper = function (...args) {
    look();
    const done = args[doneAt];
    if (typeof done === 'function') {
      args[doneAt] = new Proxy(done, {
        apply(_, self, results) {
          (results[0] ? look : ended)();
          return apply(done, self, results);
        },
      });
      return apply(body, this, args);
    }
    const value = apply(body, this, args);
    if (isPromise(value)) {
      apply(then, value, [ended, look]);
    } else if (value && typeof value.then === 'function') {
      // A thenable may do its work each time that it is asked, so it is asked once.
      return (async () => {
        const result = await value;
        ended();
        return result;
      })();
    } else {
      ended();
    }
    return value;
  };

  // Runners tell a body that takes a callback by its length, and some read or print its source.
  defineProperty(wrapper, 'length', { value: body.length });
  defineProperty(wrapper, 'toString', { value: () => body.toString(), configurable: true, writable: true });
  return wrapper;
}

module.exports = { witnessed };
