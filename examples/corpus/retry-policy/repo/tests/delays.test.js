import assert from "node:assert/strict";
import test from "node:test";

import { delay } from "../src/retry.js";

test("the wait doubles", () => {
  assert.deepEqual([delay(1), delay(2), delay(3)], [200, 400, 800]);
});

test("the server may set the wait", () => {
  assert.equal(delay(1, 2), 2000);
});
