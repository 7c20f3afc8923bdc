/** Draws the units and weights of a network. One fixed scale of size holds for every network and both directions. */
/** @import {DrawnLayer, Picture, Values} from "api" */
/** @import {Spec, View} from "../../core/types.js" */
/** @import {Panel, Sheet} from "./panels.js" */
import { faded, mixed } from "../../core/palette.js";
import { counting, sizeText } from "./axes.js";
import { addSkipsAndNorms, drawWiringKey, wiringIn } from "./wiring.js";

/**
 * @typedef {"forward" | "backward"} Direction
 * @typedef {{layer: number, y: number, size: number | null, text: string, isLit: boolean, isDead: boolean, isSaturated: boolean}} Unit
 *   Its `size` is log10 of its value without the sign, or null for exactly zero.
 */

// A value that is this many powers of ten from 1 is drawn as faint, or as swollen, as any can be.
const REACH = 4;
// The edges are drawn in this many strengths.
const STRENGTHS = 6;
const KEY_SIZES = [null, -3, 0, 3];
const KEY_TEXTS = ["0", "0.001", "1", "1,000"];

/** @type {(value: number, low: number, high: number) => number} */
const within = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * How a value looks: its dot's width as a share of the ring's, how bright it is, and how far it has turned orange.
 * @param {number} size
 */
export function lookOf(size) {
  const share = within(size / REACH, -1, 1);
  const stepped = (/** @type {number} */ amount) => Math.round(8 * within(amount, 0, 1)) / 8;
  return { width: 1 + share * (share < 0 ? 0.85 : 0.5), light: stepped(1 + share), heat: stepped((size - 0.7) / 1.3) };
}

/**
 * @param {Values} signal
 * @param {number} unit
 */
function sizeOf({ values, log10_unit }, unit) {
  return values[unit] ? Math.log10(Math.abs(values[unit])) + log10_unit : null;
}

/**
 * @param {number | null} size
 * @param {number} sign
 */
function valueText(size, sign) {
  return size === null ? "0" : (sign < 0 ? "−" : "") + sizeText(size, 3);
}

/**
 * @param {Panel} panel
 * @param {Unit[]} units
 * @param {Direction} direction
 * @param {number} ring The width of a unit's ring, in pixels.
 * @param {Spec} [hover]
 */
function addDots(panel, units, direction, ring, hover = {}) {
  const { palette, em } = panel.view;
  /** @type {(some: Unit[], marker: Spec, more?: Spec) => unknown} */
  const add = (some, marker, more) => {
    const place = { x: some.map(({ layer }) => layer), y: some.map(({ y }) => y), cliponaxis: false };
    return panel.add({ ...place, mode: "markers", marker: { opacity: 1, line: { width: 0 }, ...marker }, ...more });
  };
  const pen = Math.min(em / 14, ring / 10);
  add(units, { size: ring, color: palette.paper, line: { color: faded(palette.edge, 0.6), width: pen } }, hover);

  const lit = units.filter(({ isLit, isDead, size }) => isLit && !isDead && size !== null);
  const looks = lit.map(({ size }) => lookOf(size ?? 0));
  const color = looks.map(({ light, heat }) =>
    mixed(palette.paper, mixed(palette[direction], palette.hot, heat), 0.3 + 0.7 * light),
  );
  add(lit, { size: looks.map(({ width }) => width * ring), color });
  const saturated = units.filter(({ isLit, isSaturated }) => isLit && isSaturated);
  add(saturated, { symbol: "square-open", size: 1.15 * ring, color: palette.gold, line: { width: ring / 6 } });
  const dead = units.filter(({ isLit, isDead }) => isLit && isDead);
  add(dead, { symbol: "x-thin", size: 0.62 * ring, line: { color: palette.muted, width: ring / 8 } });
}

/**
 * Draws each weight as a line. It is bright if the weight is large for its layer, and if what it carries is large.
 * @param {Panel} panel
 * @param {DrawnLayer[]} layers
 * @param {Unit[][]} columns
 * @param {Direction} direction
 * @param {boolean} isLabelled
 */
function addEdges(panel, layers, columns, direction, isLabelled) {
  const { view } = panel;
  const { palette, em } = view;
  const spots = columns.map((units) => units.map(({ layer, y }) => panel.pixel(layer, y)));
  const points = spots.map((column) => column.map(({ left, top }) => panel.point(left, top)));
  /** @type {Map<number, string>} The key is the strength, and it is negative for an edge that has turned orange. */
  const paths = new Map();
  layers.forEach(({ weights }, index) => {
    if (!weights) return;
    const largest = Math.max(...weights.flat().map(Math.abs)) || 1;
    columns[index - 1].forEach((from, row) => {
      columns[index].forEach((to, column) => {
        const [source, target] = direction === "forward" ? [from, to] : [to, from];
        const weight = weights[row][column];
        // A unit with no slope passes no gradient back.
        const carries = target.isLit && source.size !== null && !(direction === "backward" && source.isDead);
        const { light, heat } = carries ? lookOf(source.size ?? 0) : { light: 0, heat: 0 };
        const strength = Math.round((STRENGTHS * light * Math.abs(weight)) / largest) * (heat > 0.5 ? -1 : 1);
        if (weight || isLabelled) {
          paths.set(strength, `${paths.get(strength) ?? ""}M${points[index - 1][row]}L${points[index][column]}`);
        }
        if (!isLabelled) return;
        const [start, end] = [spots[index - 1][row], spots[index][column]];
        // The edges into each unit have their labels at a distance of their own, so that no two labels meet.
        const share = columns[index].length > 1 ? 0.2 + (0.4 * column) / (columns[index].length - 1) : 0.4;
        const font = { size: 0.9 * em, color: weight ? palette.ink : palette.muted };
        const text = valueText(weight ? Math.log10(Math.abs(weight)) : null, weight);
        const [left, top] = [start.left + share * (end.left - start.left), start.top + share * (end.top - start.top)];
        panel.write(text, left, top, { font, bgcolor: palette.paper });
      });
    });
  });
  // A few edges can be bold. Many must be thin and pale, or they would hide the units.
  const isSparse = isLabelled || layers.every(({ weights }) => (weights?.flat().filter(Boolean).length ?? 0) <= 12);
  for (const [strength, path] of [...paths].sort(([a], [b]) => Math.abs(a) - Math.abs(b))) {
    const share = Math.abs(strength) / STRENGTHS;
    const lit = faded(strength < 0 ? palette.hot : palette[direction], (isSparse ? 0.8 : 0.55) * share ** 1.3);
    const line = {
      color: strength ? lit : faded(palette.edge, isSparse ? 0.35 : 0.1),
      width: em / (isSparse ? 8 : 16),
    };
    panel.path(path, line);
  }
}

/**
 * @param {Panel} panel
 * @param {Picture} picture
 * @param {Direction} direction
 * @param {number[]} across The range of layers.
 * @param {(layer: number) => boolean} isReached
 */
export function drawUnits(panel, { layers, chosen }, direction, across, isReached) {
  const { view, box } = panel;
  const { words, palette, em } = view;
  const signalOf = (/** @type {DrawnLayer} */ layer) => (direction === "forward" ? layer.activations : layer.gradients);
  const [widest, known] = [
    Math.max(...layers.map(({ width }) => width)),
    Math.max(...layers.map((layer) => signalOf(layer).values.length)),
  ];
  const spacing = (box.width * layers[1].layer) / (across[1] - across[0]);
  const isUnequal = layers.some(({ width }) => width !== widest);
  const hasWidths = isUnequal && spacing > 2.6 * em && box.height > 5 * em;
  const rows = within(Math.floor(box.height / (0.8 * em)), Math.min(2, known), known);
  const isLabelled = widest <= 3 && spacing > (widest > 2 ? 15 : 7) * em && box.height > 2.3 * em * rows;
  const arch = layers.some(({ has_skip }) => has_skip) ? Math.min(0.45 * spacing + 0.2 * em, 1.2 * em) : 0;
  const headroom = (isLabelled ? 0.7 * em : hasWidths ? 1.3 * em : 0) + arch;
  const rowGap = (box.height - headroom) / rows;
  const ring = Math.min(0.68 * rowGap, 0.68 * spacing, 2 * em, isLabelled ? rowGap - 1.4 * em : rowGap);
  const hidden = { tickvals: [], showgrid: false, showline: false };
  panel.axes({ range: across, ...hidden }, { range: [-rows / 2, rows / 2 + headroom / rowGap], ...hidden });

  const columns = layers.map((drawn) => {
    const { layer, width, dead, saturated } = drawn;
    // Where no layer fits whole, a narrower one is still drawn with fewer units.
    const share = layers.every((each) => each.width > rows) ? Math.log(1 + width) / Math.log(1 + widest) : 1;
    const count = Math.min(width, Math.max(2, Math.round(rows * share)));
    return counting(count).map((unit) => {
      const size = sizeOf(signalOf(drawn), unit);
      const text = valueText(size, signalOf(drawn).values[unit]);
      const states = { isLit: isReached(layer), isDead: dead.includes(unit), isSaturated: saturated.includes(unit) };
      return { layer, y: (count - 1) / 2 - unit, size, text, ...states };
    });
  });
  const units = columns.flat();

  if (chosen) {
    const half = Math.max(0.85 * ring, 0.4 * em) * ((across[1] - across[0]) / box.width);
    panel.band(chosen.layer - half, chosen.layer + half, faded(palette.accent, 0.22));
  }
  addEdges(panel, layers, columns, direction, isLabelled);
  addSkipsAndNorms(panel, layers, columns, { ring, arch, lift: isLabelled ? 1.3 * em : 0 });
  const text = units.map(({ layer, text }) => `${words.nth_layer.replace("{layer}", `${layer}`)}: ${text}`);
  addDots(panel, units, direction, ring, { text, hoverinfo: "text", meta: { isUnits: true } });
  for (const { layer, y, text, isLit } of isLabelled ? units : []) {
    const { left, top } = panel.pixel(layer, y);
    const font = { size: em, color: palette[direction] };
    if (isLit) panel.write(`<b>${text}</b>`, left, top - 0.55 * ring - 0.6 * em, { font });
  }
  for (const { layer, width } of hasWidths && !isLabelled ? layers : []) {
    const font = { size: 0.85 * em, color: palette.muted };
    panel.write(`${width}`, panel.pixel(layer, 0).left, box.top + 0.6 * em, { font });
  }

  // These traces hold the numbers, which must not depend on how many units there is room to draw.
  for (const unit of counting(known)) {
    const having = layers.filter((layer) => unit < signalOf(layer).values.length);
    const [x, y] = [having.map(({ layer }) => layer), having.map((layer) => sizeOf(signalOf(layer), unit))];
    panel.add({ name: `${words.unit} ${unit + 1}`, x, y, visible: false, meta: { isLog: true } });
  }
}

/**
 * The most room that the key takes, in em.
 * @param {View} view
 * @param {Picture} picture
 */
export function keyWidth({ words, measure }, { layers }) {
  const state = measure(words.dead) > measure(words.saturated) ? words.dead : words.saturated;
  const texts = [...KEY_TEXTS, state, ...wiringIn(layers).map((part) => words[part])];
  return 0.85 * measure(words.size) + texts.reduce((sum, text) => sum + 0.85 * measure(text) + 2.2, 0);
}

/**
 * Explains the dots, in one line that ends at the pixel `right`.
 * @param {Sheet} sheet
 * @param {Picture} picture
 * @param {Direction} direction
 * @param {number} right
 * @param {number} middle
 */
export function drawKey(sheet, { layers }, direction, right, middle) {
  const { view } = sheet;
  const { words, palette, em, measure } = view;
  const plain = { y: 0, size: null, isLit: true, isDead: false, isSaturated: false };
  const entries = [
    ...KEY_SIZES.map((size, index) => ({ ...plain, size, text: KEY_TEXTS[index] })),
    ...(layers.some(({ dead }) => dead.length) ? [{ ...plain, isDead: true, text: words.dead }] : []),
    ...(layers.some(({ saturated }) => saturated.length)
      ? [{ ...plain, isSaturated: true, text: words.saturated }]
      : []),
  ];
  const panel = sheet.panel({ left: 0, top: middle - em / 2, width: view.width, height: em });
  const hidden = { tickvals: [], showgrid: false, showline: false };
  panel.axes({ range: [0, view.width], ...hidden }, { range: [-1, 1], ...hidden });
  const font = { size: 0.85 * em, color: palette.muted };
  let edge = drawWiringKey(panel, layers, right, middle, font);
  const units = entries.toReversed().map((entry) => {
    panel.write(entry.text, edge, middle, { font, xanchor: "right" });
    edge -= measure(entry.text) * font.size + 2.2 * em;
    return { ...entry, layer: edge + 1.3 * em };
  });
  panel.write(words.size, edge + 0.4 * em, middle, { font, xanchor: "right" });
  addDots(panel, units, direction, 0.85 * em);
}
