/** @import {DepthCurves, DepthResult} from "api" */
/** @import {Drawing, View} from "../types.js" */
/** @import {Panel} from "../charts/panels.js" */
/** @import {Tag, TextLine} from "../charts/curves.js" */
import { countAxis, counting, sizeAxis, sizeRange, sizeText } from "../charts/axes.js";
import { addBand, bandValues, endTag, placeTags } from "../charts/curves.js";
import { Panels, textWidth } from "../charts/panels.js";
import { mixed } from "../palette.js";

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
 * @param {Panel} panel
 * @param {DepthResult} result
 * @param {Quantity} quantity
 * @param {"forward" | "backward"} direction
 * @param {{range: [number, number], title: string, first: number}} axis
 */
function drawByLayer(panel, result, quantity, direction, { range, title, first }) {
  const { words, palette } = panel.view;
  const depth = result.widths.length - 1;
  panel.axes(countAxis(panel.view, words.layer, first, depth), sizeAxis(panel, title, range));
  panel.level(0, { color: palette.edge });
  /** @type {Tag[]} */
  const tags = [];
  const end = direction === "forward" ? depth : first;
  for (const [key, curves] of curvesOf(result)) {
    const band = curves[quantity];
    if (!band) continue;
    const colour = key === "main" ? palette[direction] : mixed(palette[direction], palette.paper, 0.4);
    addBand(panel, band, { name: words[key], colour, range, first });
    tags.push(
      endTag(
        panel,
        { text: `<b>${words[key]}</b>`, colour: palette[direction], x: end, y: band.median[end - first] },
        range,
      ),
    );
  }
  const middle = Math.round(first + (depth - first) * (direction === "forward" ? 0.3 : 0.7));
  const theory = result[quantity]?.theory?.[middle - first];
  if (theory != null) tags.push({ text: `╌ ${words.theory}`, colour: palette.ink, x: middle, y: theory });
  const isSignal = quantity !== "weight_gradient_log10_rms";
  placeTags(panel, tags, isSignal ? markFloatLimits(panel, result, quantity, direction) : []);
}

/**
 * Marks where each float format gives out, with a key in the corner that a rising or falling curve leaves free.
 * @param {Panel} panel
 * @param {DepthResult} result
 * @param {Quantity} quantity
 * @param {"forward" | "backward"} direction
 * @returns {TextLine[]} The lines of the key.
 */
function markFloatLimits(panel, result, quantity, direction) {
  const { words, palette, em } = panel.view;
  const { width, height } = panel.box;
  /** @type {TextLine[]} */
  const written = [];
  for (const event of ["overflow", "underflow"]) {
    const [limits = []] = curvesOf(result)
      .map(([, curves]) =>
        curves.float_limits
          .filter((limit) => limit.direction === direction && limit.event === event)
          .map((limit) => ({ ...limit, y: curves[quantity]?.median[limit.layer], ...FORMAT_MARKS[limit.format] })),
      )
      .filter((found) => found.length);
    if (!limits.length) continue;
    const symbol = limits.map((limit) => limit.symbol);
    const marker = { symbol, size: em * 0.85, color: palette.raw, line: { width: em * 0.13 } };
    panel.add({ x: limits.map(({ layer }) => layer), y: limits.map(({ y }) => y), mode: "markers", marker });
    const lines = limits.map(({ sign, format, layer }) => `${sign} ${format}: ${layer}`);
    const [side, isTop] = [direction === "forward" ? "left" : "right", event === "overflow"];
    // A low panel has room for the first format only.
    const key = [words[event], ...lines.slice(0, height > 13 * em ? 3 : 1)];
    const wide = Math.max(...key.map(textWidth)) * em * 0.9;
    for (const row of counting(key.length)) {
      const bottom = isTop ? height - (row + 1) * 1.2 * em : row * 1.2 * em;
      written.push({ left: side === "left" ? 0 : width - wide, bottom, wide });
    }
    panel.corner(key.join("<br>"), {
      x: side === "left" ? 0.015 : 0.995,
      y: isTop ? 1 : 0.01,
      xanchor: side,
      yanchor: isTop ? "top" : "bottom",
      align: side,
      font: { size: em * 0.9, color: palette.raw },
    });
  }
  return written;
}

/** @type {Record<string, Drawing<DepthResult>>} */
export const drawings = {
  flow: {
    draw(result, view) {
      const { words, palette } = view;
      const { all, chart } = new Panels(view, 2, { aspect: 1.2 });
      const range = rangeOf(result, view, ["activation_log10_rms", "gradient_log10_rms"]);
      const axis = { range, title: words.rms, first: 0 };
      drawByLayer(all[0].title(`${words.forward} →`, palette.forward), result, "activation_log10_rms", "forward", axis);
      drawByLayer(
        all[1].title(`← ${words.backward}`, palette.backward),
        result,
        "gradient_log10_rms",
        "backward",
        axis,
      );
      return chart;
    },
  },

  weight_gradients: {
    draw(result, view) {
      const { all, chart } = new Panels(view, 1, { top: 0.6 });
      const range = rangeOf(result, view, ["weight_gradient_log10_rms"]);
      drawByLayer(all[0], result, "weight_gradient_log10_rms", "backward", {
        range,
        title: view.words.weight_rms,
        first: 1,
      });
      return chart;
    },
  },

  distributions: {
    draw(result, view) {
      const { words, palette } = view;
      const histograms = result.histograms ?? [];
      const { all, chart } = new Panels(view, histograms.length, { left: 0.7, right: 0.7, aspect: 0.9 });
      histograms.forEach(({ layer, centres, shares, log10_unit }, index) => {
        const step = centres[1] - centres[0];
        const [low, high] = [centres[0] - step / 2, centres[centres.length - 1] + step / 2];
        // Only zero and one tick to its right: the numbers can be long.
        const tick = low > -step ? high / 2 : high * (high === 1 ? 0.5 : 4 / 7);
        const ticks = {
          tickvals: [0, tick],
          ticktext: [all[index].box.width > 8 * view.em ? "0" : "", sizeText(Math.log10(tick) + log10_unit)],
          ticks: "outside",
        };
        // The spike at zero of a ReLU would flatten the rest, so the tallest bar may leave the panel.
        const [tallest, second] = shares.toSorted((a, b) => b - a);
        const top = 1.1 * Math.min(tallest, 3 * (second || tallest));
        const panel = all[index].title(words[layer], palette.forward);
        panel.axes(
          { title: words.activation, range: [low, high], showgrid: false, ...ticks },
          { visible: false, range: [0, top] },
        );
        panel.add({
          type: "bar",
          name: words.share,
          x: centres,
          y: shares,
          width: step,
          marker: { color: palette.forward },
          hoverinfo: "y",
          yhoverformat: ".1%",
          meta: { xLog10Unit: log10_unit },
        });
        if (tallest > top) {
          const place = { x: centres[shares.indexOf(tallest)], y: top, xanchor: "right", yanchor: "top", xshift: -4 };
          panel.label(`${Math.round(100 * tallest)}% ↑`, palette.forward, place);
        }
      });
      return chart;
    },
  },

  units: {
    draw(result, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 1, { top: 0.6 });
      const x = counting(result.widths.length - 1, 1);
      const panel = all[0].axes(countAxis(view, words.layer, 1, x.length), {
        title: words.share,
        range: [-0.04, 1.04],
        tickformat: ".0%",
      });
      const lines = [
        { text: words.dead, colour: palette.ink, y: result.dead_share ?? [] },
        { text: words.saturated, colour: palette.gold, y: result.saturated_share ?? [] },
      ];
      for (const { text, colour, y } of lines) {
        panel.add({
          name: text,
          x,
          y,
          mode: x.length > 1 ? "lines" : "markers",
          line: { color: colour, width: em * 0.2 },
        });
      }
      placeTags(
        panel,
        lines.map(({ text, colour, y }) => ({ text, colour, x: x.length, y: y[y.length - 1] })),
      );
      return chart;
    },
  },
};
