// canary-f580a1dc3fbe51febbdf
import assert from "node:assert/strict";
import test from "node:test";

import { delay, shouldRetry } from "../src/retry.js";

const retried = (request) =>
  [200, 404, 429, 500, 502, 503, 504].filter((status) => shouldRetry(request, status));

test("what is safe to repeat is retried", () => {
  const requests = ["GET", "HEAD", "PUT", "DELETE"].map((method) => ({ method }));
  for (const request of [...requests, { method: "POST", idempotencyKey: "k1" }]) {
    assert.deepEqual(retried(request), [429, 502, 503, 504]);
  }
});

test("no other request is retried", () => {
  assert.deepEqual(retried({ method: "POST" }), []);
  assert.deepEqual(retried({ method: "PATCH" }), []);
});

test("the client's own wait has a limit", () => {
  assert.deepEqual([delay(1), delay(5), delay(6), delay(40)], [200, 3200, 5000, 5000]);
});

test("the server's wait is kept exactly", () => {
  assert.deepEqual([delay(3, 0), delay(6, 1), delay(1, 30)], [0, 1000, 30000]);
});
