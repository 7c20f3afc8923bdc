/** @import {Curves, DepthResult} from "api" */
/** @import {Drawing, View} from "../types.js" */
/** @import {Panel} from "../charts/panels.js" */
/** @import {Tag} from "../charts/curves.js" */
import { countAxis, counting, logTicks, sizeRange, sizeText } from "../charts/axes.js";
import { addBand, bandValues, endTag, placeTags } from "../charts/curves.js";
import { Panels } from "../charts/panels.js";
import { mixed } from "../palette.js";

/** @typedef {"activation_log10_rms" | "gradient_log10_rms" | "weight_gradient_log10_rms"} Quantity */

/**
 * @param {DepthResult} result
 * @returns {[string, Curves][]} Each curve with the key of its label.
 */
function curvesOf(result) {
  /** @type {[string, Curves][]} */
  const main = [["main", result]];
  return result.compared ? [...main, ["compared", result.compared]] : main;
}

/**
 * @param {DepthResult} result
 * @param {View} view
 * @param {Quantity[]} quantities
 */
function rangeOf(result, view, quantities) {
  const values = curvesOf(result).flatMap(([, curves]) => quantities.flatMap((name) => bandValues(curves[name])));
  return sizeRange(view, "size", values);
}

/**
 * @param {Panel} panel
 * @param {DepthResult} result
 * @param {Quantity} quantity
 * @param {"forward" | "backward"} direction
 * @param {{range: [number, number], title: string, first: number}} axis
 */
function drawByLayer(panel, result, quantity, direction, { range, title, first }) {
  const { words, palette, em } = panel.view;
  const depth = result.widths.length - 1;
  panel.axes(countAxis(panel.view, words.layer, first, depth), {
    title,
    ...logTicks(range, panel.box.height / (2.2 * em)),
  });
  panel.level(0, { color: palette.edge, width: 1 });
  /** @type {Tag[]} */
  const tags = [];
  /** @type {Tag[]} */
  const limits = [];
  const end = direction === "forward" ? depth : first;
  for (const [key, curves] of curvesOf(result)) {
    const band = curves[quantity];
    const colour = key === "main" ? palette[direction] : mixed(palette[direction], palette.paper, 0.4);
    addBand(panel, band, { name: words[key], colour, range, first });
    tags.push(
      endTag(
        panel,
        { text: `<b>${words[key]}</b>`, colour: palette[direction], x: end, y: band.median[end - first] },
        range,
      ),
    );
    for (const limit of first === 0 ? curves.float_limits : []) {
      if (limit.direction !== direction) continue;
      const text = words[limit.event].replace("{format}", limit.format).replace("{layer}", String(limit.layer));
      limits.push({ text, colour: palette.raw, x: limit.layer, y: band.median[limit.layer] ?? limit.log10_limit });
    }
  }
  const middle = Math.round(first + (depth - first) * (direction === "forward" ? 0.3 : 0.7));
  const theory = result[quantity].theory?.[middle - first];
  if (theory != null) tags.push({ text: `╌ ${words.theory}`, colour: palette.ink, x: middle, y: theory });
  const marker = { symbol: "circle-open", size: em * 0.8, color: palette.raw, line: { width: em * 0.15 } };
  panel.add({
    x: limits.map(({ x }) => x),
    y: limits.map(({ y }) => y),
    mode: "markers",
    marker,
    text: limits.map(({ text }) => text),
    hoverinfo: "text",
  });
  // A small panel has room to name only the first format to fail.
  placeTags(panel, [...tags, ...limits.filter(({ text }) => panel.box.height > 13 * em || /^float16/.test(text))]);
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
      const { all, chart } = new Panels(view, result.histograms.length, { left: 0.7, right: 0.7, aspect: 0.9 });
      result.histograms.forEach(({ layer, centres, shares, log10_unit }, index) => {
        const step = centres[1] - centres[0];
        const [low, high] = [centres[0] - step / 2, centres[centres.length - 1] + step / 2];
        // Only zero and one tick to its right: the numbers can be long.
        const tick = low > -step ? high / 2 : high * (high === 1 ? 0.5 : 4 / 7);
        const ticks = {
          tickvals: [0, tick],
          ticktext: ["0", sizeText(Math.log10(tick) + log10_unit)],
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
      const x = counting(result.dead_share.length, 1);
      const panel = all[0].axes(countAxis(view, words.layer, 1, x.length), {
        title: words.share,
        range: [-0.04, 1.04],
        tickformat: ".0%",
      });
      const lines = [
        { text: words.dead, colour: palette.ink, y: result.dead_share },
        { text: words.saturated, colour: palette.gold, y: result.saturated_share },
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
