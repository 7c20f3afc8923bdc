import assert from "node:assert/strict";
import { test } from "node:test";
import { positionAmong } from "../../static/js/core/controls.js";
import { toCsv } from "../../static/js/core/numbers.js";

test("CSV keeps numbers as numbers and text as text", () => {
  const row = ['=1+"x"', -2.5, null, "-3.1e+400"];
  assert.equal(toCsv([row]), '\ufeff"\'=1+""x""",-2.5,,-3.1e+400\r\n');
});

test("a value between stops has a position between them, and one outside has the nearest end", () => {
  const positions = [0, 1, 3, 10, 99].map((value) => positionAmong([1, 2, 4, 10], value));
  assert.deepEqual(positions, [0, 0, 1.5, 3, 3]);
});
