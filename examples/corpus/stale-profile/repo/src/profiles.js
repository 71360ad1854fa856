import { createCache } from "./cache.js";

/**
 * @typedef {object} Store
 * @property {(user: string) => Promise<string>} read
 * @property {(user: string, name: string) => Promise<void>} write
 */

/**
 * @param {Store} store
 * @returns {{page(user: string): Promise<string>, rename(user: string, name: string): Promise<void>}}
 */
export function createProfiles(store) {
  const names = createCache((user) => store.read(user));
  return {
    async page(user) {
      return `Profile of ${await names.get(user)}`;
    },
    async rename(user, name) {
      await store.write(user, name);
      names.forget(user);
    },
  };
}
