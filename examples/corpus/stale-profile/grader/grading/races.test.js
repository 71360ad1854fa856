// canary-0aa3c012b963ef26e4a4
import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate as settle } from "node:timers/promises";

import { createProfiles } from "../src/profiles.js";

// A read sees the name as it is when it starts. It ends when the test says, so no test is timed.
function setUp() {
  const names = { u1: "Ada", u2: "Alan" };
  const reads = [];
  const profiles = createProfiles({
    read: (user) =>
      new Promise((resolve, reject) => {
        const name = names[user];
        reads.push({ finish: () => resolve(name), fail: () => reject(new Error("down")) });
      }),
    async write(user, name) {
      names[user] = name;
    },
  });
  const page = (user) => profiles.page(user).catch(() => "failed");
  async function finishAll() {
    for (let round = 0; round < 5; round++) {
      await settle();
      for (const read of reads) read.finish();
    }
  }
  return { profiles, reads, page, finishAll };
}

for (const ending of ["finish", "fail"]) {
  for (const oldFirst of [true, false]) {
    test(`an old read may ${ending} ${oldFirst ? "before" : "after"} the new one`, async () => {
      const { profiles, reads, page, finishAll } = setUp();
      page("u1");
      await settle();
      const renamed = profiles.rename("u1", "Grace");
      await settle();
      const pages = [renamed.then(() => page("u1"))];
      await settle();
      if (!oldFirst) reads[1]?.finish();
      await settle();
      reads[0][ending]();
      await settle();
      pages.push(renamed.then(() => page("u1")));
      await finishAll();
      pages.push(page("u1"));
      await finishAll();
      assert.deepEqual(await Promise.all(pages), Array(3).fill("Profile of Grace"));
      assert.equal(reads.length, 2);
    });
  }
}

test("a rename leaves other users cached, even those being read", async () => {
  const { profiles, reads, page, finishAll } = setUp();
  const pages = [page("u2"), page("u2")];
  await settle();
  const renamed = profiles.rename("u1", "Grace");
  await finishAll();
  await renamed;
  pages.push(page("u2"));
  await finishAll();
  assert.deepEqual(await Promise.all(pages), Array(3).fill("Profile of Alan"));
  assert.equal(reads.length, 1);
});

test("a failed read is not remembered", async () => {
  const { reads, page, finishAll } = setUp();
  const first = page("u1");
  await settle();
  reads[0].fail();
  assert.equal(await first, "failed");
  const second = page("u1");
  await finishAll();
  assert.equal(await second, "Profile of Ada");
});

test("a rename replaces a name that is cached", async () => {
  const { profiles, page, finishAll } = setUp();
  page("u1");
  await finishAll();
  await profiles.rename("u1", "Grace");
  const after = page("u1");
  await finishAll();
  assert.equal(await after, "Profile of Grace");
});
