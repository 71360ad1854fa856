const PASSING_FAULTS = new Set([429, 502, 503, 504]);
const REPEATABLE = new Set(["GET", "HEAD", "PUT", "DELETE"]);

/**
 * @param {{method: string, idempotencyKey?: string}} request
 * @param {number} status
 * @returns {boolean}
 */
export function shouldRetry({ method, idempotencyKey }, status) {
  const safe = REPEATABLE.has(method) || (method === "POST" && Boolean(idempotencyKey));
  return safe && PASSING_FAULTS.has(status);
}

/**
 * @param {number} retry counts from 1
 * @param {number} [retryAfter] the server's Retry-After
 * @returns {number} milliseconds
 */
export function delay(retry, retryAfter) {
  return Math.min(retryAfter || 200 * 2 ** (retry - 1), 5000);
}
