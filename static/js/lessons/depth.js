/** Draws the figures of the lesson on vanishing and exploding gradients. */
/** @import {DepthCurves, DepthResult, GradientDistribution as Spread} from "api" */
/** @import {Drawing, Range, View} from "../core/types.js" */
/** @import {Panel} from "./shared/panels.js" */

import { faded, mixed } from "../core/palette.js";
import { countAxis, counting, extent, numberText, padded, percentText, sizeAxis, sizeRange } from "./shared/axes.js";
import { addBand, bandValues, endTag, zeroLevel } from "./shared/curves.js";
import { networkDrawing } from "./shared/network.js";
import { Panels } from "./shared/panels.js";
import { placeTags, tagRoom } from "./shared/tags.js";
import { LINE, wrapped } from "./shared/text.js";

/** @typedef {"activation_log10_rms" | "gradient_log10_rms" | "weight_gradient_log10_rms"} Quantity */

/** @type {Record<string, {symbol: string, sign: string}>} */
const FORMAT_MARKS = {
  float16: { symbol: "circle-open", sign: "○" },
  bfloat16: { symbol: "diamond-open", sign: "◇" },
  float32: { symbol: "square-open", sign: "□" },
};

/**
 * @param {DepthResult} result
 * @returns {[string, DepthCurves][]} Each curve with the key of its label.
 */
function curvesOf(result) {
  /** @type {[string, DepthCurves][]} */
  const main = [["main", result]];
  return result.compared ? [...main, ["compared", result.compared]] : main;
}

/**
 * @param {DepthResult} result
 * @param {View} view
 * @param {Quantity[]} quantities
 */
function rangeOf(result, view, quantities) {
  const bands = curvesOf(result).flatMap(([, curves]) => quantities.flatMap((name) => curves[name] ?? []));
  return sizeRange(view, "size", bands.flatMap(bandValues));
}

/**
 * @param {DepthResult} result
 * @param {View} view
 */
function roomForTags(result, view) {
  return tagRoom(view, [...curvesOf(result).map(([key]) => view.words[key]), `╌ ${view.words.theory}`]);
}

/**
 * @param {Panel} panel
 * @param {DepthResult} result
 * @param {Quantity} quantity
 * @param {"forward" | "backward"} direction
 * @param {{range: Range, title: string, first: number}} axis
 */
function drawByLayer(panel, result, quantity, direction, { range, title, first }) {
  const { words, palette } = panel.view;
  const depth = result.widths.length - 1;
  panel.axes(countAxis(panel.view, words.layer, first, depth), sizeAxis(title, range));
  panel.level(0, { color: palette.edge });
  const x = panel.isMirrored ? first : depth;
  const tags = curvesOf(result).flatMap(([key, { [quantity]: band }]) => {
    if (!band) return [];
    const colour = key === "main" ? palette[direction] : mixed(palette[direction], palette.paper, 0.4);
    addBand(panel, band, { name: words[key], colour, range, first });
    const zeros = counting(band.median.length, first).filter((layer) => band.median[layer - first] === null);
    if (zeros.length && !zeros.includes(x)) {
      panel.label(words.zero, palette[direction], { x: zeros[zeros.length >> 1], y: zeroLevel(range), rise: 1.2 });
    }
    return endTag(panel, { text: words[key], colour: palette[direction], x, y: band.median[x - first] }, range);
  });
  const theory = result[quantity]?.theory?.[x - first];
  if (theory != null) tags.push({ text: `╌ ${words.theory}`, colour: palette.ink, x, y: theory });
  placeTags(panel, tags, x);
}

/**
 * Returns marks for the layers where float formats overflow or underflow, and the lines of text that explain them.
 * @param {DepthResult} result
 * @param {View} view
 * @param {Quantity} quantity
 * @param {"forward" | "backward"} direction
 */
function floatLimits(result, view, quantity, direction) {
  if (view.settings.show_formats === "off") return { marks: [], key: [] };
  // A short figure has room for the first format only.
  const most = view.height > 22 * view.em ? undefined : 1;
  const events = ["overflow", "underflow"].flatMap((event) => {
    const limits = curvesOf(result)
      .map(([, curves]) =>
        curves.float_limits
          .filter((limit) => limit.direction === direction && limit.event === event)
          .map((limit) => ({ ...limit, y: curves[quantity]?.median[limit.layer], ...FORMAT_MARKS[limit.format] })),
      )
      .find((found) => found.length);
    return limits ? [{ event, limits: limits.slice(0, most) }] : [];
  });
  const room = view.width / view.em / (view.width > view.height && view.panel == null ? 2 : 1);
  const key = events.flatMap(({ event, limits }) => {
    const entries = limits.map(({ sign, format, layer }) => `\u00a0${sign}\u00a0${format}:\u00a0${layer}`);
    return wrapped(view, [view.words[event], ...entries].join(" "), 1.1 * room);
  });
  return { marks: events.flatMap(({ limits }) => limits), key };
}

/**
 * Returns a histogram's bin edges, in units of 10^unit. If the layer is all zeros, `unit` is −∞ and it has no width.
 * @param {Spread} histogram
 */
function binsOf({ centres, shares, log10_unit, log10_std }) {
  const step = centres[1] - centres[0];
  const isZero = log10_std === null && centres.every((centre, bin) => !shares[bin] || Math.abs(centre) < step / 2);
  const edges = counting(centres.length + 1).map((bin) => centres[0] + (bin - 0.5) * step);
  return { edges, unit: isZero ? Number.NEGATIVE_INFINITY : log10_unit };
}

/**
 * An axis with a row for each text, from the top down. The baseline of row i is at y = −i.
 * @param {string[]} texts
 */
function rowAxis(texts) {
  const tickvals = texts.map((_, row) => 0.4 - row);
  const format = (/** @type {number} */ value) => texts[tickvals.indexOf(value)];
  return { range: [1 - texts.length, 1], tickvals, format, showgrid: false, showline: false };
}

/**
 * One row for each histogram, all on one axis.
 * @param {Panel} panel
 * @param {Spread[]} histograms
 * @param {string} title
 * @param {string} colour
 */
function drawHistograms(panel, histograms, title, colour) {
  const { words, palette, em } = panel.view;
  const bins = histograms.map(binsOf);
  // The widest layer may be beyond what a float holds, so the axis counts in a power of ten near it.
  const widest = Math.max(...bins.map(({ unit }) => unit));
  const shared = Number.isFinite(widest) ? Math.round(widest) : 0;
  const rows = bins.map(({ edges, unit }) => edges.map((edge) => edge * 10 ** (unit - shared)));
  const format = (/** @type {number} */ value) => numberText(value, shared);
  const [low, high] = extent(rows.flat());
  // A ReLU and its kin give next to no negative values, so that half of the axis would stand empty.
  const [least, most] = extent(
    histograms.flatMap(({ shares }, row) => rows[row].filter((_, edge) => shares[edge] || shares[edge - 1])),
  );
  const from = -least < most / 4 ? Math.max(low, Math.min(0, least)) : low;
  panel.axes(
    { title, range: padded([from, high], 0.02), format },
    rowAxis(histograms.map(({ layer }) => words[layer])),
  );
  histograms.forEach(({ layer, centres, shares, log10_unit }, row) => {
    // The spike at zero of a ReLU would flatten the rest, so it is cut short, and its share is written beside it.
    const [tallest, second] = shares.toSorted((a, b) => b - a);
    const top = Math.min(tallest, 3 * (second || tallest));
    const heights = [0, ...shares.map((share) => 0.85 * Math.min(1, share / top)), 0];
    panel.level(-row, { color: palette.rule }).add({
      name: words.share,
      x: rows[row].flatMap((edge) => [edge, edge]),
      y: rows[row].flatMap((_, bin) => [heights[bin] - row, heights[bin + 1] - row]),
      fill: "toself",
      fillcolor: faded(colour, 0.55),
      line: { color: colour, width: em * 0.1, simplify: false },
      hoveron: "points",
      hoverinfo: "text",
      text: shares.flatMap((share) => Array(2).fill(percentText(+share.toFixed(3)))).toSpliced(0, 0, ""),
      meta: { panel: words[layer], xValues: centres, values: shares, xLog10Unit: log10_unit },
    });
    if (tallest > top) {
      const bin = shares.indexOf(tallest);
      const isLeftmost = panel.pixel(rows[row][bin], 0).left < panel.box.left + 3 * em;
      const { left, top: middle } = panel.pixel(rows[row][isLeftmost ? bin + 1 : bin], 0.5 - row);
      const font = { size: em * 0.85, color: palette.ink };
      const side = { xanchor: isLeftmost ? "left" : "right", xshift: (isLeftmost ? 0.3 : -0.3) * em };
      panel.write(percentText(+tallest.toFixed(2)), left, middle, { font, ...side });
    }
  });
}

/**
 * Draws each row's standard deviation on a log axis, where layers much narrower than the widest can still be read.
 * @param {Panel} panel
 * @param {Spread[]} histograms
 * @param {string} colour
 */
function drawSpreads(panel, histograms, colour) {
  const { words, em } = panel.view;
  const [layers, values] = [histograms.map(({ layer }) => layer), histograms.map(({ log10_std }) => log10_std)];
  const rows = rowAxis(layers.map((layer) => words[`spread${layer}`]));
  panel.axes(sizeAxis(words.spread, sizeRange(panel.view, "spread", values)), { ...rows, showgrid: true });
  panel.add({
    name: words.spread,
    x: values,
    y: rows.tickvals,
    mode: "lines+markers",
    line: { color: colour, width: em * 0.12 },
    marker: { size: em * 0.65 },
    hoverinfo: "skip",
    meta: { isLog: true, xValues: layers, values },
  });
}

/**
 * @param {View} view
 * @param {Spread[]} histograms
 * @param {string} title
 * @param {string} colour
 */
function drawDistributions(view, histograms, title, colour) {
  const { words, measure } = view;
  const widest = Math.max(...histograms.flatMap(({ layer }) => [words[layer], words[`spread${layer}`]]).map(measure));
  const [, left] = view.hold("rows", [0, widest + 0.4]);
  const { all, chart } = new Panels(view, 2, { top: 0.6, left, aspect: 1.2 });
  drawHistograms(all[0], histograms, title, colour);
  drawSpreads(all[1], histograms, colour);
  return chart;
}

/** @type {Record<string, Drawing<DepthResult>>} */
export const drawings = {
  network: networkDrawing,

  flow: {
    draw(result, view) {
      const { words, palette, em } = view;
      const sides = /** @type {const} */ ([
        { direction: "forward", quantity: "activation_log10_rms", title: `${words.forward} →` },
        { direction: "backward", quantity: "gradient_log10_rms", title: `← ${words.backward}` },
      ]);
      const limits = sides.map(({ quantity, direction }) => floatLimits(result, view, quantity, direction));
      const [, keyLines] = view.hold("key", [0, Math.max(...limits.map(({ key }) => key.length))]);
      const margins = { top: 1.9 + LINE * keyLines, right: roomForTags(result, view) };
      const { all, chart } = new Panels(view, 2, { aspect: 1.2, ...margins });
      const range = rangeOf(result, view, ["activation_log10_rms", "gradient_log10_rms"]);
      all[1].mirror();
      sides.forEach(({ direction, quantity, title }, side) => {
        const { marks, key } = limits[side];
        const panel = all[side].title(title, palette[direction], key.join("<br>"), palette.raw);
        drawByLayer(panel, result, quantity, direction, { range, title: words.rms, first: 0 });
        const symbol = marks.map((mark) => mark.symbol);
        const marker = { symbol, size: em * 0.85, color: palette.raw, line: { width: em * 0.13 } };
        panel.add({ x: marks.map(({ layer }) => layer), y: marks.map(({ y }) => y), mode: "markers", marker });
      });
      return chart;
    },
  },

  weight_gradients: {
    draw(result, view) {
      const { all, chart } = new Panels(view, 1, { top: 0.8, right: roomForTags(result, view) });
      const range = rangeOf(result, view, ["weight_gradient_log10_rms"]);
      const axis = { range, title: view.words.weight_rms, first: 1 };
      drawByLayer(all[0], result, "weight_gradient_log10_rms", "backward", axis);
      return chart;
    },
  },

  distributions: {
    draw({ histograms, activation_log10_std: spreads }, view) {
      const rows = (histograms ?? []).map((each) => ({ ...each, log10_std: spreads?.[each.layer] ?? null }));
      return drawDistributions(view, rows, view.words.activation, view.palette.forward);
    },
  },

  gradient_distributions: {
    draw: (result, view) =>
      drawDistributions(view, result.gradient_histograms ?? [], view.words.gradient, view.palette.backward),
  },

  units: {
    draw(result, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 1, {
        top: 0.8,
        right: tagRoom(view, [words.dead, words.saturated, words.too_many]),
      });
      const x = counting(result.widths.length - 1, 1);
      const shares = { title: words.share, range: [-0.04, 1.04], format: percentText, hoverformat: ".0%" };
      const panel = all[0].axes(countAxis(view, words.layer, 1, x.length), shares);
      const lines = [
        { text: words.dead, colour: palette.ink, y: result.dead_share ?? [] },
        { text: words.saturated, colour: palette.gold, y: result.saturated_share ?? [] },
      ];
      const tags = lines.map(({ text, colour, y }) => {
        panel.add({ name: text, x, y, line: { color: colour, width: em * 0.2 } });
        return { text, colour, x: x.length, y: y[y.length - 1] };
      });
      const limit = { text: words.too_many, colour: palette.raw, x: x.length, y: result.too_many ?? 1 };
      panel.level(limit.y, { color: limit.colour, dash: "dot" });
      placeTags(panel, [...tags, limit], x.length);
      return chart;
    },
  },
};
