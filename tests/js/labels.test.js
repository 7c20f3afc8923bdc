import assert from "node:assert/strict";
import { test } from "node:test";
import { spread } from "../../static/js/lessons/shared/tags.js";
import { fitting, shortened, wrapped } from "../../static/js/lessons/shared/text.js";

// In this font every letter is one em wide.
const view = { em: 10, measure: (text) => text.replace(/&\w+;/g, "&").length };

test("labels that have room stay where they are", () => {
  const rows = [20, 60].map((middle) => ({ middle, height: 10 }));
  assert.deepEqual(spread(rows, 100), [20, 60]);
});

test("crowded labels keep their order, stay in the panel and do not overlap", () => {
  for (let shift = -20; shift < 120; shift += 3) {
    const rows = [0, 1, 2, 30].map((middle, index) => ({ middle: middle + shift, height: 10 + index }));
    let edge = 0;
    spread(rows, 100).forEach((middle, index) => {
      assert.ok(middle - rows[index].height / 2 >= edge - 1e-9);
      edge = middle + rows[index].height / 2;
    });
    assert.ok(edge <= 100 + 1e-9);
  }
});

test("text wraps at spaces, and is shortened without cutting an entity", () => {
  assert.deepEqual(wrapped(view, "He normal: exactly 0", 10), ["He normal:", "exactly 0"]);
  assert.equal(shortened(view, "ab&amp;cdef", 4), "ab&amp;…");
  assert.equal(shortened(view, "abcd", 4), "abcd");
});

test("type shrinks only if it must", () => {
  assert.deepEqual([fitting(view, "abcd", 1, 8), fitting(view, "abcd", 1, 2)], [10, 5]);
});
