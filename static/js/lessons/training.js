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
// A class's name is cut to this many letters.
const MOST_LETTERS = 9;

/**
 * @param {TrainingResult} result
 * @returns {RunResult[]}
 */
function runsOf(result) {
  return [result, ...result.rivals];
}

/**
 * @param {TrainingResult} result
 * @param {Record<string, string>} words
 * @param {number} padding
 */
function stepAxis(result, words, padding) {
  const steps = Number(result.settings.steps);
  return { title: words.step, range: [-padding * steps, (1 + padding) * steps], ...(steps < 6 ? { dtick: 1 } : {}) };
}

/** @param {string} text In which an HTML entity is one letter. */
function lettersOf(text) {
  return text.match(/&\w+;|./gu) ?? [];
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
    // Between the first class and the third, smoothing would paint a strip of the second.
    zsmooth: classes.length === 2 ? "best" : false,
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
  const room = Math.max(
    2,
    Math.min(MOST_LETTERS, Math.floor(panel.box.width / classes.length / (0.55 * panel.view.em))),
  );
  const ticks = (/** @type {number} */ most) => {
    const ticktext = indices.map((index) => {
      const letters = lettersOf(words[`class${index}`]);
      return (letters.length > most && most > 3 ? [...letters.slice(0, most - 1), "…"] : letters.slice(0, most)).join(
        "",
      );
    });
    return { tickvals: indices, ticktext, showgrid: false, mirror: true };
  };
  panel.axes(
    { title: words.predicted, ...ticks(room) },
    { title: words.true, autorange: "reversed", ...ticks(MOST_LETTERS) },
  );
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
      const steps = stepAxis(result, words, 0.015);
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
            const marker = { symbol: "x", size: em * 0.65, color: colour };
            panel.add({ x: [diverged_at.step], y: [end.y], mode: "markers", marker, cliponaxis: false });
          }
          // A tag at the left edge would cover the cross.
          const drop = diverged_at && panel === cost ? 0.07 * (range[1] - range[0]) : 0;
          return {
            text: `<b>${name}</b>${diverged_at ? `: ${words.diverged}` : ""}`,
            colour,
            x: end.x,
            y: end.y - drop,
          };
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
      const { all, chart } = new Panels(view, runs.length, { left: 3.8, right: 1, aspect: 1.2, aside: 4.4 });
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
          { ...stepAxis(result, words, 0), showgrid: false },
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
          // A lone report has no neighbour to set its width, so it is given its two edges.
          x: curves.step.length === 1 ? [0, Number(result.settings.steps) / 25] : curves.step,
          y: layers,
          z,
          ...colours,
          meta: { isLog: true, xValues: curves.step },
        });
        const remark = diverged_at ? words.diverged : z[0].every((size) => size === null) ? words.zero : "";
        if (remark) panel.corner(remark, { x: 0.5, y: 0.4, font: { color: palette.ink }, bgcolor: palette.paper });
      });
      return chart;
    },
  },

  decisions: {
    draw(result, view) {
      const { words, palette } = view;
      const runs = runsOf(result);
      const longest = result.plane ? 0 : Math.max(...result.classes.map((name) => name.length));
      const { all, chart } = new Panels(view, runs.length, {
        top: 3.1,
        left: Math.max(3.8, 2.4 + 0.52 * Math.min(longest, MOST_LETTERS)),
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
