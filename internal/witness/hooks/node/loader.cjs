// Lets a hook at a runner's CommonJS module as it is required.
'use strict';

/** @type {any} since load is private */
const Module = require('module');
const { quietly } = require('./record.cjs');

/**
 * @param {RegExp} pattern of the module's file
 * @param {(module: NodeJS.Module) => void} patch
 */
function onLoad(pattern, patch) {
  const { load } = Module.prototype;
  /** @type {(this: NodeJS.Module, file: string, ...rest: unknown[]) => unknown} */
  Module.prototype.load = function (file, ...rest) {
    const value = load.call(this, file, ...rest);
    if (pattern.test(file)) quietly(patch)(this);
    return value;
  };
}

module.exports = { onLoad };
