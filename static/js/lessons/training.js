/** @import {Plane, RunResult, TrainingResult} from "api" */
/** @import {Drawing, Range} from "../types.js" */
/** @import {Panel} from "../charts/panels.js" */
import { counting, extent, logTicks, padded, sizeAxis } from "../charts/axes.js";
import { addSizes, placeTags } from "../charts/curves.js";
import { colourBar } from "../charts/maps.js";
import { Panels } from "../charts/panels.js";
import { mixed, seriesColour } from "../palette.js";

const CLASS_SYMBOLS = ["circle", "triangle-up", "square", "diamond", "cross", "x"];
// Costs below this say nothing more.
const LOWEST_LOG_COST = -4;

/**
 * @param {TrainingResult} result
 * @returns {RunResult[]}
 */
function runsOf(result) {
  return [result, ...result.rivals];
}

/**
 * @param {Panel} panel
 * @param {Plane} plane
 * @param {number[][]} boundary
 * @param {string[]} classes
 */
function drawBoundary(panel, plane, boundary, classes) {
  const { words, palette, em } = panel.view;
  const frame = { showgrid: false, mirror: true };
  panel.axes(
    { title: words.x1, range: extent(plane.x), ...frame },
    { title: words.x2, range: extent(plane.y), ...frame },
  );
  const colorscale = classes.flatMap((_, index) =>
    [index, index + 1].map((edge) => [edge / classes.length, mixed(palette.paper, seriesColour(palette, index), 0.28)]),
  );
  const colours = { colorscale, zmin: -0.5, zmax: classes.length - 0.5, showscale: false };
  panel.add({
    type: "heatmap",
    name: words.predicted,
    x: plane.x,
    y: plane.y,
    z: boundary,
    zsmooth: "best",
    hoverinfo: "skip",
    ...colours,
  });
  const marker = {
    size: em * 0.5,
    opacity: 1,
    color: plane.test_class.map((index) => seriesColour(palette, index)),
    symbol: plane.test_class.map((index) => CLASS_SYMBOLS[index % CLASS_SYMBOLS.length]),
  };
  panel.add({ name: words.test, x: plane.test_x, y: plane.test_y, mode: "markers", marker });
}

/**
 * @param {Panel} panel
 * @param {number[][]} confusion
 * @param {string[]} classes
 * @param {string} colour
 */
function drawConfusion(panel, confusion, classes, colour) {
  const { words, palette } = panel.view;
  const indices = counting(classes.length);
  // Long names would collide, so each is cut to its share of the room.
  const letters = Math.max(2, Math.min(6, Math.floor(panel.box.width / classes.length / (0.6 * panel.view.em))));
  const ticktext = indices.map((index) => (words[`class${index}`].match(/&\w+;|./gu) ?? []).slice(0, letters).join(""));
  const ticks = { tickvals: indices, ticktext, showgrid: false, mirror: true };
  panel.axes({ title: words.predicted, ...ticks }, { title: words.true, autorange: "reversed", ...ticks });
  const colorscale = [
    [0, palette.paper],
    [0.001, mixed(palette.paper, colour, 0.12)],
    [1, colour],
  ];
  panel.add({
    type: "heatmap",
    name: words.test,
    x: indices,
    y: indices,
    z: confusion,
    zmin: 0,
    colorscale,
    showscale: false,
    hoverinfo: "z",
  });
}

/** @type {Record<string, Drawing<TrainingResult>>} */
export const drawings = {
  race: {
    draw(result, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 2, { aspect: 1.2 });
      const runs = runsOf(result);
      const costs = runs.map(({ curves }) => curves.cost.map((cost) => Math.max(Math.log10(cost), LOWEST_LOG_COST)));
      const [low, high] = extent([...costs.flat(), -2, 0.5]);
      const range = padded([Math.floor(low), high], 0.05);
      const steps = { title: words.step, range: padded([0, Number(result.settings.steps)], 0.015) };
      const cost = all[0].title(words.cost, palette.ink).axes(steps, sizeAxis(all[0], words.cost_axis, range));
      const accuracy = all[1].title(words.accuracy, palette.ink);
      accuracy.axes(steps, { title: words.share, range: [0, 1.04], tickformat: ".0%" });

      for (const panel of [cost, accuracy]) {
        const tags = runs.map(({ curves, diverged_at }, index) => {
          const [name, colour] = [words[`run${index}`], seriesColour(palette, index)];
          const line = { color: colour, width: em * 0.22 };
          const y = panel === cost ? costs[index] : curves.test_accuracy;
          if (panel === cost) addSizes(panel, name, curves.step, y, line, { meta: { values: curves.cost } });
          else panel.add({ name, x: curves.step, y, line, mode: y.length > 1 ? "lines" : "markers" });
          const end = { x: curves.step.at(-1) ?? 0, y: y.at(-1) ?? (panel === cost ? high : 0.05) };
          if (diverged_at) {
            const marker = { symbol: "x", size: em, color: colour };
            panel.add({ x: [diverged_at.step], y: [end.y], mode: "markers", marker, cliponaxis: false });
          }
          return { text: `<b>${name}</b>${diverged_at ? `: ${words.diverged}` : ""}`, colour, ...end };
        });
        placeTags(panel, tags);
      }
      return chart;
    },
  },

  gradients: {
    draw(result, view) {
      const { words, palette } = view;
      const runs = runsOf(result);
      const { all, chart } = new Panels(view, runs.length, { left: 3.4, right: 1, aspect: 1.2, aside: 4.4 });
      const [low, high] = extent([...runs.flatMap(({ curves }) => curves.gradient_log10_rms.flat()), -4, -1]);
      /** @type {Range} */
      const range = [Math.floor(low), Math.ceil(high)];
      const { tickvals, ticktext } = logTicks(range, 5);
      const layers = counting(result.widths.length - 1, 1);
      const colorscale = [
        [0, mixed(palette.paper, palette.backward, 0.05)],
        [0.65, palette.backward],
        [1, mixed(palette.backward, palette.ink, 0.85)],
      ];
      const beside = all.reduce((best, panel) => (panel.domain.x[1] > best.domain.x[1] ? panel : best));
      runs.forEach(({ curves, diverged_at }, index) => {
        const panel = all[index].title(words[`run${index}`], seriesColour(palette, index));
        panel.axes(
          { title: words.step, range: [0, Number(result.settings.steps)], showgrid: false },
          {
            title: words.layer,
            range: [0.5, layers.length + 0.5],
            showgrid: false,
            ...(layers.length < 8 ? { dtick: 1 } : {}),
          },
        );
        const z = layers.map((_, layer) => curves.gradient_log10_rms.map((point) => point[layer]));
        const colorbar = colourBar(beside, { tickvals, ticktext });
        const colours = { colorscale, zmin: range[0], zmax: range[1], showscale: index === 0, colorbar };
        panel.add({
          type: "heatmap",
          name: words.gradient,
          x: curves.step,
          y: layers,
          z,
          ...colours,
          meta: { isLog: true },
        });
        const remark = diverged_at ? words.diverged : z[0].every((size) => size === null) ? words.zero : "";
        if (remark) panel.corner(remark, { x: 0.5, y: 0.4, font: { color: palette.muted } });
      });
      return chart;
    },
  },

  decisions: {
    draw(result, view) {
      const { words, palette } = view;
      const runs = runsOf(result);
      const { all, chart } = new Panels(view, runs.length, {
        top: 3.1,
        left: 4.6,
        right: 0.5,
        aspect: 1,
        keepsAspect: true,
      });
      runs.forEach(({ boundary, confusion }, index) => {
        const colour = seriesColour(palette, index);
        const panel = all[index].title(words[`run${index}`], colour, words[`facts${index}`]);
        if (result.plane && boundary) drawBoundary(panel, result.plane, boundary, result.classes);
        else drawConfusion(panel, confusion, result.classes, colour);
      });
      return chart;
    },
  },
};
