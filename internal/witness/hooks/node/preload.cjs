// Runs as every Node process and worker starts, and waits for a test runner.
'use strict';

if (process.env.PROOFLOOP_WITNESS !== 'off') {
  for (const hook of ['./nodetest.cjs', './jest.cjs', './vitest.cjs', './mocha.cjs']) {
    try {
      require(hook).install();
    } catch {
      // An unknown version of Node or of a runner goes unread.
    }
  }
}
