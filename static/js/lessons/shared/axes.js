/** Computes ranges and ticks. Sizes are drawn as log10 on a linear axis, as Plotly's log axes end at 1e±308. */
/** @import {Range, Spec, View} from "../../core/types.js" */

/**
 * @param {(number | null)[]} values
 * @returns {Range} [Infinity, -Infinity] if there are none.
 */
export function extent(values) {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}

/**
 * @param {Range} range
 * @param {number} share
 * @returns {Range}
 */
export function padded([low, high], share) {
  const padding = share * (high - low) || Math.abs(low) * share || 1;
  return [low - padding, high + padding];
}

/**
 * The first of 1, 2, 5, 10, 20… that is at least `size`.
 * @param {number} size
 */
export function roundUp(size) {
  const decade = 10 ** Math.floor(Math.log10(size));
  return decade * ([1, 2, 5].find((lead) => lead * decade >= size) ?? 10);
}

/** @param {number} exponent */
export function powerText(exponent) {
  if (Math.abs(exponent) <= 2) return String(Number(`1e${exponent}`));
  return `10<sup>${String(exponent).replace("-", "−")}</sup>`;
}

/**
 * Writes 10^log10Size as text.
 * @param {number} log10Size
 * @param {number} [digits] A size that needs a power of ten always gets two.
 */
export function sizeText(log10Size, digits = 2) {
  if (Math.abs(log10Size) < 3) return String(+(10 ** log10Size).toPrecision(digits));
  const exponent = Math.floor(log10Size + 0.0022);
  const lead = +(10 ** (log10Size - exponent)).toFixed(1);
  return (lead === 1 ? "" : `${lead}×`) + powerText(exponent);
}

/**
 * Writes value × 10^unit as text. The value should be a round number, such as a tick.
 * @param {number} value
 * @param {number} [unit] A whole number.
 */
export function numberText(value, unit = 0) {
  const [lead, power] = value.toExponential(11).split("e").map(Number);
  const exponent = power + unit;
  if (!lead) return "0";
  const isPlain = exponent >= -3 && exponent < 5;
  return (isPlain ? String(Number(`${lead}e${exponent}`)) : `${lead}×${powerText(exponent)}`).replace("-", "−");
}

/** @param {number} share */
export function percentText(share) {
  return `${numberText(share, 2)}%`;
}

/**
 * Round values within a range.
 * @param {Range} range
 * @param {number} most Roughly the most values to return.
 * @param {number} [leastStep]
 */
export function roundValues([low, high], most, leastStep = 0) {
  const step = roundUp(Math.max(leastStep, (high - low) / most));
  const first = Math.ceil(low / step);
  return counting(Math.floor(high / step) - first + 1, first).map((count) => count * step);
}

/**
 * @param {Range} range In log10.
 * @param {number} most The most ticks that fit.
 * @returns {Spec}
 */
export function logTicks(range, most) {
  const tickvals = roundValues(range, most, 1);
  return { tickvals, ticktext: tickvals.map(powerText) };
}

/**
 * @param {string} title
 * @param {Range} range In log10.
 * @returns {Spec}
 */
export function sizeAxis(title, range) {
  return { title, range, leastStep: 1, format: powerText };
}

/**
 * A log10 range that holds the values and the size 1, so that a level line at 1e-9 is seen to be low.
 * @param {View} view
 * @param {string} axis
 * @param {(number | null)[]} values
 * @returns {Range}
 */
export function sizeRange(view, axis, values) {
  const [low, high] = extent([...values, -1, 1]);
  const [bottom, top] = padded([low, high], 0.1);
  return view.hold(axis, [bottom, top], [-roundUp(-2 * bottom), roundUp(2 * top)]);
}

/**
 * An axis that counts layers or steps.
 * @param {View} view
 * @param {string} title
 * @param {number} first
 * @param {number} last
 * @returns {Spec}
 */
export function countAxis(view, title, first, last) {
  const end = Math.max(last, first + 1);
  const range = view.hold(title, [first, end], [first, roundUp(1.5 * end)]);
  return { title, range: padded(range, 0.012), leastStep: 1 };
}

/**
 * @param {number} count
 * @param {number} [first]
 */
export function counting(count, first = 0) {
  return Array.from({ length: count }, (_, index) => first + index);
}
