/**
 * Remembers what `load` gives for each key.
 * @template T
 * @param {(key: string) => Promise<T>} load
 * @returns {{get(key: string): Promise<T>, forget(key: string): void}}
 */
export function createCache(load) {
  /** @type {Map<string, T>} */
  const values = new Map();
  /** @type {Map<string, Promise<T>>} */
  const loading = new Map();

  return {
    async get(key) {
      if (values.has(key)) return /** @type {T} */ (values.get(key));
      let pending = loading.get(key);
      if (!pending) {
        pending = load(key)
          .then((value) => {
            values.set(key, value);
            return value;
          })
          .finally(() => loading.delete(key));
        loading.set(key, pending);
      }
      return pending;
    },
    forget(key) {
      values.delete(key);
    },
  };
}
