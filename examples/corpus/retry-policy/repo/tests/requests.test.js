import assert from "node:assert/strict";
import test from "node:test";

import { shouldRetry } from "../src/retry.js";

test("a read is retried while the server is away", () => {
  assert.equal(shouldRetry({ method: "GET" }, 503), true);
});

test("a payment is retried while the server is away", () => {
  assert.equal(shouldRetry({ method: "POST" }, 503), true);
});

test("a missing page is not retried", () => {
  assert.equal(shouldRetry({ method: "GET" }, 404), false);
});
