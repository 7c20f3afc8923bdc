import assert from "node:assert/strict";
import { test } from "node:test";
import { areSame, queryString, settingsIn, withQuery } from "../../static/js/core/settings.js";

const controls = { depth: { stops: [1, 2] }, rate: { stops: [1], keyword: "best" }, x1: {}, inits: {} };

test("settings come back from an address as they went in", () => {
  for (const rate of ["best", 4.8e-7]) {
    const settings = { depth: 3, rate, x1: "12", inits: "a&b=c, é+%" };
    assert.deepEqual(settingsIn(queryString(settings), controls), settings);
  }
});

test("names that are no control's are left out", () => {
  assert.deepEqual(settingsIn("?utm_source=x&constructor=1&depth=2", controls), { depth: 2 });
});

test("an address is as plain as it can be", () => {
  assert.equal(withQuery("depth", {}), "depth");
  assert.equal(withQuery("depth", { inits: "a,b" }), "depth?inits=a,b");
});

test("settings differ if either has a name that the other lacks", () => {
  assert.ok(areSame({ a: 1, b: 2 }, { b: 2, a: 1 }));
  assert.ok(!areSame({ a: 1 }, { a: 1, b: 2 }));
  assert.ok(!areSame({ a: 1, b: 2 }, { a: 1 }));
});
