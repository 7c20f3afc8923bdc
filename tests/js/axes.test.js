import assert from "node:assert/strict";
import { test } from "node:test";
import { extent, numberText, padded, roundUp, roundValues, sizeText } from "../../static/js/lessons/shared/axes.js";

test("an extent leaves out the nulls that stand for zero", () => {
  assert.deepEqual(extent([3, null, -2]), [-2, 3]);
});

test("a range of one value is padded to some width", () => {
  assert.deepEqual(padded([0, 0], 0.1), [-1, 1]);
  assert.deepEqual(padded([20, 20], 0.1), [18, 22]);
});

test("sizes round up to 1, 2 or 5 times a power of ten", () => {
  assert.deepEqual([0.11, 1, 2.01, 5, 730].map(roundUp), [0.2, 1, 5, 5, 1000]);
});

test("ticks are round, lie in their range, and are no more than fit", () => {
  for (let power = -3; power < 4; power += 0.07) {
    const range = [-(10 ** power), 2.3 * 10 ** power];
    const ticks = roundValues(range, 6);
    assert.ok(ticks.length >= 2 && ticks.length <= 7, `${ticks}`);
    assert.ok(ticks.every((tick) => range[0] <= tick && tick <= range[1]));
    assert.match((ticks[1] - ticks[0]).toExponential(6), /^[125]\.0+e/);
  }
  assert.deepEqual(roundValues([0, 2], 10, 1), [0, 1, 2]);
});

test("sizes are written to two digits, also beyond the float range", () => {
  assert.deepEqual(
    [0, Math.log10(0.714), 4, 176.09, -400.5, 4.9999].map((size) => sizeText(size)),
    ["1", "0.71", "10<sup>4</sup>", "1.2×10<sup>176</sup>", "3.2×10<sup>−401</sup>", "10<sup>5</sup>"],
  );
});

test("a tick's text has no rounding error and takes its unit", () => {
  assert.equal(numberText(0.1 + 0.2), "0.3");
  assert.equal(numberText(-2, 3), "−2000");
  assert.equal(numberText(5, 400), "5×10<sup>400</sup>");
  assert.equal(numberText(0, 400), "0");
});
