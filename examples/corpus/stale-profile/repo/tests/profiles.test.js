import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate } from "node:timers/promises";

import { createProfiles } from "../src/profiles.js";

function slowStore() {
  const names = { u1: "Ada" };
  return {
    reads: 0,
    read(user) {
      this.reads++;
      return setImmediate(names[user]);
    },
    async write(user, name) {
      names[user] = name;
    },
  };
}

test("a second page does not read the store", async () => {
  const store = slowStore();
  const profiles = createProfiles(store);
  await profiles.page("u1");
  assert.equal(await profiles.page("u1"), "Profile of Ada");
  assert.equal(store.reads, 1);
});

test("a busy profile shows its new name", async () => {
  const profiles = createProfiles(slowStore());
  const earlier = profiles.page("u1");
  await profiles.rename("u1", "Grace");
  assert.equal(await profiles.page("u1"), "Profile of Grace");
  await earlier;
});
