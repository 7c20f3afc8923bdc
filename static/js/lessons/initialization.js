/** Draws the figures of the initialization lesson. */
/** @import {InitializationResult} from "api" */
/** @import {Drawing, Range} from "../core/types.js" */

import { faded, ownColour } from "../core/palette.js";
import {
  countAxis,
  counting,
  extent,
  padded,
  percentText,
  powerText,
  sizeAxis,
  sizeRange,
  sizeText,
} from "./shared/axes.js";
import { addBarsBehind } from "./shared/closeup.js";
import { addBand, addLeaving, addSizes, bandValues, endTag } from "./shared/curves.js";
import { colourBar, divergingScale } from "./shared/maps.js";
import { networkDrawing } from "./shared/network.js";
import { Panels } from "./shared/panels.js";
import { placeTags, tagRoom } from "./shared/tags.js";

// The growth map's colours end at this many powers of ten.
const GROWTH_REACH = 12;

/** @type {Record<string, Drawing<InitializationResult>>} */
export const drawings = {
  network: networkDrawing,

  schemes: {
    draw(result, view) {
      const { words, palette } = view;
      const schemes = result.schemes ?? [];
      const depth = result.widths.length - 1;
      const names = schemes.map(({ init }) => words[init]);
      const { all, chart } = new Panels(view, 2, { aspect: 1.2, right: tagRoom(view, names) });
      all[1].mirror();
      const directions = [
        {
          title: `${words.forward} →`,
          colour: palette.forward,
          end: depth,
          bands: schemes.map((each) => each.activation_log10_rms),
        },
        {
          title: `← ${words.backward}`,
          colour: palette.backward,
          end: 0,
          bands: schemes.map((each) => each.gradient_log10_rms),
        },
      ];
      const range = sizeRange(
        view,
        "size",
        directions.flatMap(({ bands }) => bands.flatMap(bandValues)),
      );
      directions.forEach(({ title, colour, end, bands }, side) => {
        const panel = all[side].title(title, colour);
        panel.axes(countAxis(view, words.layer, 0, depth), sizeAxis(words.rms, range));
        const tags = bands.map((band, index) => {
          const [name, own] = [names[index], ownColour(view, index)];
          addBand(panel, band, { name, colour: own, range });
          return endTag(panel, { text: name, colour: own, x: end, y: band.median[end] }, range);
        });
        placeTags(panel, tags, end);
      });
      return chart;
    },
  },

  neuron: {
    draw({ neuron }, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 3, {
        top: neuron?.flat_beyond ? 4.4 : 3.2,
        left: 3.8,
        right: 0.6,
        aspect: 1.2,
      });
      neuron?.cases.forEach((bins, index) => {
        const colour = ownColour(view, index);
        const panel = all[index].title(words[`title${index}`], colour, words[`facts${index}`]);
        const [span, height] = [extent(neuron.z), padded(extent(neuron.activation), 0.06)];
        panel.axes(
          { title: words.sum, range: span, showgrid: false },
          { title: words.g, range: height, showgrid: false },
        );
        addBarsBehind(panel, bins, height, faded(colour, 0.7));
        panel.add({ name: words.g, x: neuron.z, y: neuron.activation, line: { color: palette.ink, width: em * 0.18 } });
        for (const sign of neuron.flat_beyond ? [-1, 1] : []) {
          const [from, to] = [sign * (neuron.flat_beyond ?? 0), sign * span[1]];
          panel.band(from, to, faded(palette.edge, 0.16));
          panel.label(words.flat, palette.muted, { x: (from + to) / 2, y: (height[0] + height[1]) / 2, share: 0.3 });
        }
      });
      return chart;
    },
  },

  growth_map: {
    draw({ growth_map: map }, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 1, { top: 0.8, right: 5, left: 4.2 });
      if (!map) return chart;
      const x = map.multipliers.map(Math.log2);
      const tickvals = x.filter((exponent) => Math.abs(exponent - Math.round(exponent)) < 1e-9);
      const format = (/** @type {number} */ exponent) => String(2 ** Math.round(exponent));
      const panel = all[0].axes(
        { title: words.multiplier, range: extent(x), tickvals, format, ticks: "outside", ticklen: em * 0.25 },
        { title: words.depth, range: extent(map.depths) },
      );
      const grid = { type: "contour", x, y: map.depths, z: map.log10_growth };
      const marks = [-10, -5, 0, 5, 10];
      panel.add({
        ...grid,
        name: words.growth,
        zmin: -GROWTH_REACH,
        zmax: GROWTH_REACH,
        contours: { start: -7 * map.log10_stable, end: 7.01 * map.log10_stable, size: 2 * map.log10_stable },
        colorscale: divergingScale(view),
        line: { width: 0 },
        colorbar: colourBar(panel, { tickvals: marks, ticktext: marks.map(powerText) }),
        text: map.log10_growth.map((row, at) =>
          row.map(
            (growth, index) =>
              `k = ${map.multipliers[index].toPrecision(3)}, L = ${map.depths[at]}: ${sizeText(growth)}`,
          ),
        ),
        hoverinfo: "text",
        meta: { isLog: true, isPickable: true, xValues: map.multipliers },
      });
      const edges = { start: -map.log10_stable, end: 1.01 * map.log10_stable, size: 2 * map.log10_stable };
      panel.add({ ...grid, contours: { ...edges, coloring: "none" }, line: { color: palette.ink, width: em * 0.12 } });
      const row = Math.floor(map.depths.length * 0.3);
      const growths = map.log10_growth[row];
      const calmest = growths.map(Math.abs).indexOf(Math.min(...growths.map(Math.abs)));
      const top = { y: map.depths[map.depths.length - 1] * 0.85 };
      if (Math.abs(growths[calmest]) < map.log10_stable) {
        panel.label(`<b>${words.stable}</b>`, palette.ink, { x: x[calmest], y: map.depths[7] });
      }
      const deepest = map.log10_growth[map.log10_growth.length - 1];
      const [left, right] = [1, x.length - 2];
      if (deepest[left] < -map.log10_stable) panel.label(words.vanishing, palette.ink, { x: x[0], ...top });
      if (deepest[right] > map.log10_stable) panel.label(words.exploding, palette.ink, { x: x[x.length - 1], ...top });
      return chart;
    },

    isMap: true,

    click({ growth_map: map, settings }, { data, x, y }) {
      const weight_scale = map?.weight_scales[data.x.indexOf(x)] ?? 1;
      return {
        lesson: "depth",
        settings: { init: "lecun_normal", activation: settings.activation, weight_scale, depth: y, width: 128 },
      };
    },
  },

  chaos_map: {
    draw({ chaos_map: map }, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 1, { top: 0.8, right: 5, left: 4.4 });
      if (!map) return chart;
      const [x, y] = [map.weight_variances, map.bias_variances];
      const panel = all[0].axes(
        { title: words.weight_variance, range: extent(x), ticks: "outside", ticklen: em * 0.25 },
        { title: words.bias_variance, range: extent(y) },
      );
      panel.add({
        type: "contour",
        name: "χ",
        x,
        y,
        z: map.chi,
        contours: { start: 0.55, end: 1.451, size: 0.1 },
        colorscale: divergingScale(view),
        line: { width: 0 },
        colorbar: colourBar(panel, { tickvals: [0.6, 0.8, 1, 1.2, 1.4] }),
        hoverinfo: "x+y+z",
        hovertemplate: "σw² = %{x}, σb² = %{y}: χ = %{z:.3f}<extra></extra>",
        meta: { isPickable: true },
      });
      panel.add({
        name: words.edge,
        x: map.edge,
        y,
        hoverinfo: "skip",
        line: { color: palette.ink, width: em * 0.18, dash: "dash" },
      });
      const [middle, high] = [y[y.length - 1] / 2, y.length - 2];
      panel.label(words.ordered, palette.ink, { x: x[0], y: middle, share: 0.4 });
      panel.label(words.chaotic, palette.ink, { x: x[x.length - 1], y: middle, share: 0.45 });
      panel.label(`<b>${words.edge}</b>`, palette.ink, { x: map.edge[high], y: y[high] });
      return chart;
    },

    isMap: true,

    click({ chaos_map: map }, { data, x, y }) {
      const [weight_scale, bias_std] = [
        map?.weight_scales[data.x.indexOf(x)] ?? 1,
        map?.bias_stds[data.y.indexOf(y)] ?? 0,
      ];
      return {
        lesson: "depth",
        settings: { init: "lecun_normal", activation: "tanh", weight_scale, bias_std, depth: 50, width: 128 },
      };
    },
  },

  finite_width: {
    draw({ finite_width: narrow }, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 1, {
        top: 0.8,
        right: tagRoom(view, [words.measured, words.exact, words.infinite]),
      });
      if (!narrow) return chart;
      const depth = narrow.exact.length - 1;
      const range = sizeRange(view, "size", [...narrow.low, ...narrow.high, ...narrow.mean, ...narrow.exact]);
      const panel = all[0].axes(countAxis(view, words.layer, 0, depth), sizeAxis(words.rms, range));
      const band = { median: narrow.mean, low: narrow.low, high: narrow.high, theory: null };
      addBand(panel, band, { name: words.measured, colour: palette.forward, range });
      addSizes(panel, words.exact, counting(depth + 1), narrow.exact, {
        color: palette.ink,
        width: em * 0.13,
        dash: "dash",
      });
      addSizes(panel, words.infinite, counting(depth + 1), narrow.infinite, {
        color: palette.muted,
        width: em * 0.13,
        dash: "dot",
      });
      const ends = [
        { text: words.measured, colour: palette.forward, y: narrow.mean[depth] },
        { text: words.exact, colour: palette.ink, y: narrow.exact[depth] },
        { text: words.infinite, colour: palette.muted, y: narrow.infinite[depth] },
      ];
      placeTags(
        panel,
        ends.map((end) => endTag(panel, { ...end, x: depth }, range)),
        depth,
      );
      return chart;
    },
  },

  jacobian: {
    draw({ jacobian }, view) {
      const { words, palette } = view;
      const { all, chart } = new Panels(view, 2, { right: tagRoom(view, [words.lecun_normal, words.orthogonal]) });
      /** @type {Range} */
      const range = [-8.5, 2];
      all.forEach((panel, side) => {
        const pair = jacobian?.slice(2 * side, 2 * side + 2) ?? [];
        const count = pair[0].log10_singular_values.length;
        panel.title(words[pair[0].activation], palette.ink);
        panel.axes(countAxis(view, words.rank, 1, count), sizeAxis(words.singular_value, range));
        const tags = pair.map(({ init, log10_singular_values: sizes }, index) =>
          addLeaving(panel, sizes, { name: words[init], colour: ownColour(view, index), range, first: 1 }),
        );
        placeTags(panel, tags);
      });
      return chart;
    },
  },

  frameworks: {
    draw({ weights }, view) {
      const { words } = view;
      const { all, chart } = new Panels(view, 1, { top: 0.8 });
      if (!weights) return chart;
      const { centres: x, shares: y } = weights;
      const panel = all[0].axes(
        { title: words.weight, range: padded(extent(x), 0.03), showgrid: false },
        { title: words.share, range: [0, 1.05 * Math.max(...y)], format: percentText, hoverformat: ".1%" },
      );
      panel.add({
        type: "bar",
        name: words.share,
        x,
        y,
        width: 0.8 * (x[1] - x[0]),
        marker: { color: ownColour(view, 0) },
      });
      return chart;
    },
  },
};
