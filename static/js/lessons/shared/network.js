/** Draws the picture of a network: its units lit by the signal and by the gradient, above the curves of both. */
/** @import {Picture} from "api" */
/** @import {Chart, Drawing, View} from "../../core/types.js" */
/** @import {Box, Panel} from "./panels.js" */
/** @import {Direction} from "./units.js" */
import { counting, powerText, roundValues, sizeAxis, sizeRange } from "./axes.js";
import { drawCloseUp } from "./closeup.js";
import { addSizes, markZeros } from "./curves.js";
import { Sheet } from "./panels.js";
import { fitting } from "./text.js";
import { drawKey, drawUnits, keyWidth } from "./units.js";

// These are in em: the margins, and the height of a line of headings.
const [LEFT, RIGHT, BOTTOM, HEADING] = [4.6, 2, 1.7, 1.7];

/** @param {number} exponent */
function plainPower(exponent) {
  if (Math.abs(exponent) > 4) return powerText(exponent);
  return (exponent < 0 ? "1/" : "") + (10 ** Math.abs(exponent)).toLocaleString("en");
}

/**
 * Says which layers each pass has reached. The signal takes the first half of the playing time.
 * @param {View} view
 * @param {number} depth
 * @returns {Record<Direction, (layer: number) => boolean>}
 */
function reachOf({ settings }, depth) {
  const passes = Number(settings.at_percent ?? 100) / 50;
  return { forward: (layer) => layer <= passes * depth, backward: (layer) => layer >= (2 - passes) * depth };
}

/**
 * @param {Panel} panel
 * @param {Picture} picture
 * @param {Direction[]} directions
 * @param {number[]} across The range of layers.
 */
function drawCurves(panel, picture, directions, across) {
  const { view, box } = panel;
  const { words, palette, em } = view;
  const curves = { forward: picture.activation_log10_rms, backward: picture.gradient_log10_rms };
  const layers = counting(curves.forward.length);
  const depth = layers.length - 1;
  const range = sizeRange(view, "size", [...curves.forward, ...curves.backward]);

  const pixels = box.width / (across[1] - across[0]);
  const round = roundValues([0, depth], Math.min(8, (depth * pixels) / (6 * em)), 1);
  const between = round.filter((layer) => Math.min(layer, depth - layer) * pixels > 4 * em);
  /** @param {number} layer */
  const format = (layer) =>
    ({ [between[0]]: words.nth_layer.replace("{layer}", `${layer}`), 0: words.input, [depth]: words.output })[layer] ??
    `${layer}`;
  panel.axes(
    { range: across, tickvals: [0, ...between, depth], format, showgrid: false, showline: false },
    { ...sizeAxis("", range), format: plainPower, showline: false },
  );
  panel.level(0, { color: palette.edge });

  for (const direction of directions) {
    const [sizes, isForward] = [curves[direction], direction === "forward"];
    const x = layers.filter(reachOf(view, depth)[direction]);
    const y = x.map((layer) => sizes[layer]);
    const name = isForward ? words.signal_size : words.gradient_size;
    addSizes(panel, name, x, y, { color: palette[direction], width: em * 0.25 });
    markZeros(panel, x, y, palette[direction], range);
    // Each name stands near its curve's start, in the half of the panel that the curves leave most free there.
    const near = layers.filter((layer) => (isForward ? layer / depth : 1 - layer / depth) <= 0.22);
    const own = near.map((layer) => sizes[layer] ?? range[0]);
    const [lowest, highest] = [Math.min(...own), Math.max(...own)];
    const other = curves[isForward ? "backward" : "forward"][near[near.length >> 1]] ?? range[0];
    const hasRoom = { above: range[1] - highest, below: lowest - range[0] };
    if (directions.length > 1 && other > highest) hasRoom.above = other - highest;
    if (directions.length > 1 && other < lowest) hasRoom.below = lowest - other;
    const place = hasRoom.above >= hasRoom.below ? { y: highest, rise: 0.9 } : { y: lowest, rise: -0.9 };
    const brief = isForward ? words.signal : words.gradient;
    const text = box.width > 40 * em ? name : brief;
    if (x.length) panel.label(`<b>${text}</b>`, palette[direction], { x: isForward ? 0 : depth, share: 0.5, ...place });
  }
}

/**
 * @param {Picture} picture
 * @param {View} view
 * @param {string} [name] It tells the network from others that the figure could show.
 * @returns {Chart}
 */
export function drawNetwork(picture, view, name = "") {
  const { words, palette, em, width, height } = view;
  const sheet = new Sheet(view);
  const directions = /** @type {Direction[]} */ (["forward", "backward"]).filter(
    (_, index) => (view.panel ?? index) === index,
  );
  const depth = picture.activation_log10_rms.length - 1;
  const [left, span] = [LEFT * em, width - (LEFT + RIGHT) * em];
  // A small network has large units with their values above them, so it needs a wider margin.
  const spare = depth * (0.012 + (depth < 8 ? (1.5 * em) / span : 0));
  // Unlike other axes, this one does not hold still in a drag, because a network squeezed into a corner cannot be read.
  const across = [-spare, depth + spare];

  const headings = {
    forward: `<b>${name && `${name}: `}${words.goes_forward} →</b>`,
    backward: `<b>← ${words.comes_back}</b>`,
  };
  const isKeyBeside = keyWidth(view, picture) + 1.05 * view.measure(headings[directions[0]]) + 2 < span / em;
  let top = isKeyBeside || height < 22 * em ? 0 : HEADING * em;
  const keyEnd = directions[0] === "forward" || !isKeyBeside ? width - em / 2 : left + keyWidth(view, picture) * em;
  if (isKeyBeside || top) drawKey(sheet, picture, directions[0], keyEnd, (HEADING * em) / 2);

  const free = height - top - (directions.length * HEADING + BOTTOM + 0.6) * em;
  const lowerShare = picture.chosen && width < 45 * em ? 0.5 : directions.length > 1 ? 0.34 : 0.45;
  const rowHeight = (free * (1 - lowerShare)) / directions.length;
  for (const direction of directions) {
    /** @type {Box} */
    const box = { left, top: top + HEADING * em, width: span, height: rowHeight };
    const panel = sheet.panel(box);
    panel.name = direction === "forward" ? words.goes_forward : words.comes_back;
    const font = { size: fitting(view, headings[direction], 1.05, span / em), color: palette[direction] };
    const [x, xanchor] = direction === "forward" ? [left, "left"] : [left + span, "right"];
    panel.write(headings[direction], x, top + (HEADING * em) / 2, { font, xanchor });
    drawUnits(panel, picture, direction, across, reachOf(view, depth)[direction]);
    top = box.top + rowHeight;
  }

  const lower = { left: 0, top: top + 0.6 * em, width, height: height - top - 0.6 * em };
  if (picture.chosen) drawCloseUp(sheet, lower, picture.chosen, directions);
  else {
    const box = { left, top: lower.top, width: span, height: lower.height - BOTTOM * em };
    drawCurves(sheet.panel(box, lower), picture, directions, across);
  }
  return sheet.chart;
}

/** @type {Drawing<{network: Picture | null}>} */
export const networkDrawing = {
  draw: ({ network }, view) => (network ? drawNetwork(network, view) : new Sheet(view).chart),

  // A click on a unit looks inside its layer, and a second click goes back to the curves.
  click({ network }, { data, x }) {
    return data.meta.isUnits ? { settings: { layer: x === 0 || x === network?.chosen?.layer ? "off" : x } } : null;
  },
};
