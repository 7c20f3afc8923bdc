/** Draws the figures of the normalization lesson. */
/** @import {NormalizationResult, SideResult, SurfaceGrid} from "api" */
/** @import {Drawing, Range, Spec, View} from "../core/types.js" */
/** @import {Panel} from "./shared/panels.js" */

import { faded, mixed } from "../core/palette.js";
import { countAxis, extent, padded, sizeAxis } from "./shared/axes.js";
import { addLeaving } from "./shared/curves.js";
import { Panels } from "./shared/panels.js";
import { placeTags, tagRoom } from "./shared/tags.js";

const SIDES = /** @type {const} */ (["raw", "normalized"]);
const CONTOUR_LEVELS = 9;
// The convergence plot shows the cost's gap to its minimum this many powers of ten below and above its start.
const GAP_REACH = { below: 8, above: 6 };

/**
 * The path up to the step that the player shows.
 * @param {SideResult} side
 * @param {View} view
 */
function pathSoFar({ path }, view) {
  const count = Number(view.settings.at_step) + 1;
  return { x: path.x.slice(0, count), y: path.y.slice(0, count), cost: path.cost.slice(0, count) };
}

/**
 * @param {Panel} panel
 * @param {SideResult} side
 * @param {SurfaceGrid} surface
 * @param {(typeof SIDES)[number]} key
 */
function drawContours(panel, side, surface, key) {
  const { words, palette, em } = panel.view;
  // The panel has the same shape as the plotted region, so the axes have equal scales without Plotly's slow
  // constraints.
  const frame = { showgrid: false, mirror: true, ticks: "outside", ticklen: em * 0.25 };
  panel.axes(
    { title: words.w1, range: extent(surface.x), ...frame },
    {
      title: words.y,
      range: extent(surface.y),
      ...frame,
    },
  );
  // Plotly spaces levels evenly, so it is given the logarithm of the gap.
  const z = surface.cost.map((row) =>
    row.map((cost) => Math.log10(Math.max(cost - surface.floor, 0) + surface.finest_gap)),
  );
  const [lowest, highest] = extent(z.flat());
  const start = lowest + Math.min(0.2, (highest - lowest) / CONTOUR_LEVELS);
  panel.add({
    type: "contour",
    name: words.cost,
    x: surface.x,
    y: surface.y,
    z,
    contours: { start, end: highest, size: (highest - start) / CONTOUR_LEVELS },
    colorscale: [
      [0, mixed(palette.paper, palette[key], 0.55)],
      [1, palette.paper],
    ],
    line: { color: faded(palette[key], 0.75), width: em * 0.07 },
    showscale: false,
    hoverinfo: "none",
    meta: { key, values: surface.cost },
  });
  const { x, y } = pathSoFar(side, panel.view);
  const outline = { color: palette.paper, width: em * 0.1 };
  panel.add({
    name: words.step,
    x,
    y,
    mode: "lines+markers",
    hoverinfo: "skip",
    // A slowly converging path zigzags so densely that it needs a thinner line to stay readable.
    line: { color: palette.ink, width: em * ((side.condition_number ?? 0) > 50 && x.length > 30 ? 0.05 : 0.11) },
    marker: { size: em * 0.3 },
  });
  panel.add({
    x: [x[0], side.centre[0], x[x.length - 1]],
    y: [y[0], side.centre[1], y[y.length - 1]],
    mode: "markers",
    marker: {
      symbol: ["square", "star", "circle"],
      size: [em * 0.7, em * 1.3, em * 0.6],
      color: [palette.ink, palette[key], palette.ink],
      opacity: 1,
      line: outline,
    },
  });
  const isLow = y[0] < side.centre[1];
  panel.label(words.start, palette.ink, { x: x[0], y: y[0], rise: isLow ? -1.1 : 1.1 });
  // The remark about stretching goes in the top or bottom corner, whichever is further from the start.
  const corner = { x: extent(surface.x)[1], y: extent(surface.y)[isLow ? 1 : 0] };
  const stretch = words[`${key}_stretch`];
  if (surface.stretch === 1) panel.label(stretch, palette.muted, corner);
  else panel.label(`<b>${stretch}</b>`, palette.ink, corner);
}

/**
 * @param {Panel} panel
 * @param {SideResult} side
 * @param {SurfaceGrid} surface
 * @param {(typeof SIDES)[number]} key
 */
function drawBowl(panel, side, surface, key) {
  const { words, palette, em } = panel.view;
  const scene = `scene${panel.suffix}`;
  const [floor, top] = extent(surface.cost.flat());
  /** @type {(title: string, range: Range) => Spec} */
  const axis = (title, range) => ({
    title: { text: title, font: { size: em } },
    range,
    nticks: 4,
    tickfont: { size: em * 0.8, color: palette.muted },
    gridcolor: palette.rule,
    exponentformat: "power",
    showspikes: false,
    zeroline: false,
  });
  // The axis labels lie outside the bowl's box, so the camera moves back when the panel is small relative to its font.
  const distance = 1 + (6 * em) / Math.min(panel.box.height, panel.box.width / 1.4);
  panel.chart.layout[scene] = {
    domain: panel.domain,
    xaxis: axis(words.w1, extent(surface.x)),
    yaxis: axis(words.y, extent(surface.y)),
    zaxis: axis("J", padded([floor, top], 0.03)),
    aspectratio: { x: 1.5, y: 1, z: 0.7 },
    camera: { eye: { x: -1.4 * distance, y: -1.2 * distance, z: 1.1 * distance }, center: { x: 0, y: 0, z: -0.3 } },
    dragmode: "turntable",
    uirevision: "kept",
  };
  const size = (top - floor) / 14;
  const still = { highlight: false };
  panel.add({
    type: "surface",
    scene,
    name: words.cost,
    x: surface.x,
    y: surface.y,
    z: surface.cost,
    colorscale: [
      [0, mixed(palette.paper, palette[key], 0.7)],
      [1, mixed(palette.paper, palette[key], 0.12)],
    ],
    contours: {
      x: still,
      y: still,
      z: { ...still, show: true, start: floor + size / 8, end: top, size, color: palette[key] },
    },
    lighting: { ambient: 0.9, diffuse: 0.25, specular: 0 },
    opacity: 0.88,
    showscale: false,
    hoverinfo: "none",
    meta: { key },
  });
  const { x, y, cost } = pathSoFar(side, panel.view);
  const line = { color: palette.ink, width: em * 0.25 };
  panel.add({
    type: "scatter3d",
    scene,
    x,
    y,
    z: cost,
    mode: "lines+markers",
    line,
    marker: { size: em * 0.18, color: palette.ink },
  });
}

/**
 * Ranges with one scale for both axes, unless that would squash the points into a line.
 * @param {Range[]} ranges Those that the points need.
 * @param {number} aspect
 * @returns {[Range, Range]}
 */
function evenRanges([x, y], aspect) {
  const ratio = (x[1] - x[0]) / (y[1] - y[0]) / aspect;
  if (ratio > 30 || ratio < 1 / 30) return [x, y];
  return ratio > 1 ? [x, padded(y, (ratio - 1) / 2)] : [padded(x, (1 / ratio - 1) / 2), y];
}

/**
 * Returns the level at which each side counts as converged, or a single level if the two are too close to tell apart.
 * @param {NormalizationResult} result
 * @param {View} view
 */
function finishLines(result, { words, palette }) {
  const lines = SIDES.flatMap((key) => {
    const y = result[key].log10_finish_gap;
    return y === null ? [] : [{ text: words[`${key}_finish`], colour: palette[key], y }];
  });
  const isShared = lines.length === 2 && Math.abs(lines[0].y - lines[1].y) < 0.005;
  return isShared ? [{ text: words.converged, colour: palette.muted, y: lines[0].y }] : lines;
}

/**
 * Returns log10 of the cost minus its minimum, at each step. It is null where that gap is zero.
 * @param {SideResult} side
 */
function gapsOf({ log10_first_gap: first, path }) {
  return path.log10_gap.map((share) => (share === null || first === null ? null : first + share));
}

/** @type {Record<string, Drawing<NormalizationResult>>} */
export const drawings = {
  surfaces: {
    draw(result, view) {
      const { words, palette } = view;
      const isFlat = view.settings.view === "contour";
      const margins = isFlat ? { left: 4.6, right: 0.8, keepsAspect: true } : { left: 0.5, right: 0.5, bottom: 0 };
      const { all, chart } = new Panels(view, 2, { top: 3.2, ...margins });
      SIDES.forEach((key, index) => {
        const side = result[key];
        const panel = all[index].title(words[key], palette[key], words[`${key}_facts`]);
        if (side.surface) (isFlat ? drawContours : drawBowl)(panel, side, side.surface, key);
      });
      return chart;
    },

    click(result, point) {
      const key = SIDES.find((side) => side === point.data.meta.key);
      if (!key) return null;
      const { centre, to_start } = result[key];
      const [start_x, start_y] = to_start.map(
        ([a, b]) => +(a * (point.x - centre[0]) + b * (point.y - centre[1])).toPrecision(6),
      );
      return { settings: { start_x, start_y } };
    },
  },

  convergence: {
    draw(result, view) {
      const { words, palette } = view;
      const finishes = finishLines(result, view);
      const right = tagRoom(view, [words.raw, words.normalized, ...finishes.map(({ text }) => text)]);
      const { all, chart } = new Panels(view, 1, { top: 0.8, right });
      const gaps = SIDES.map((key) => gapsOf(result[key]));
      const [lowStart, highStart] = extent(SIDES.map((key) => result[key].log10_first_gap ?? 0));
      const [bottom, ceiling] = [lowStart - GAP_REACH.below, highStart + GAP_REACH.above];
      const top = Math.min(extent([...gaps.flat(), highStart])[1] + 0.6, ceiling);
      const range = view.hold("gap", [bottom, top], [bottom - 2, ceiling]);
      const steps = Number(result.settings.steps);
      const panel = all[0].axes(countAxis(view, words.step, 0, steps), sizeAxis(words.gap, range));
      for (const { y, colour } of finishes) panel.level(y, { color: colour, dash: "dash" });
      const tags = SIDES.map((key, index) => {
        const soFar = gaps[index].slice(0, Number(view.settings.at_step) + 1);
        return addLeaving(panel, soFar, { name: words[key], colour: palette[key], range });
      });
      placeTags(panel, [...tags, ...finishes.map((line) => ({ ...line, x: steps }))]);
      return chart;
    },
  },

  data: {
    draw(result, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 3, { top: 4.4, left: 4.6, right: 0.6, aspect: 1.1 });
      const colours = [palette.raw, palette.muted, palette.normalized];
      result.stages?.forEach(({ train, test }, index) => {
        const panel = all[index].title(words[`title${index}`], colours[index], words[`moments${index}`]);
        const wanted = /** @type {const} */ (["x", "y"]).map((axis) =>
          padded(extent([...train[axis], ...test[axis], 0]), 0.08),
        );
        // A single feature is drawn against the target, and the two have no unit in common.
        const [x, y] = result.feature_count === 1 ? wanted : evenRanges(wanted, panel.box.width / panel.box.height);
        const cross = { zeroline: true, zerolinecolor: palette.edge };
        panel.axes({ title: words.x1, range: x, ...cross }, { title: words.x2, range: y, ...cross });
        panel.add({
          name: words.train,
          ...train,
          mode: "markers",
          marker: { color: faded(colours[index], 0.55), size: em * 0.4 },
        });
        const marker = { symbol: "x-thin", size: em * 0.42, line: { color: palette.ink, width: em * 0.1 } };
        panel.add({ name: words.test, ...test, mode: "markers", marker });
      });
      return chart;
    },
  },

  test_error: {
    draw({ test }, view) {
      const { words, palette, em } = view;
      const { all, chart } = new Panels(view, 2, { top: 3.2 });
      const ways = [
        {
          title: words.by_training,
          facts: words.right,
          colour: palette.normalized,
          score: test?.by_training_statistics,
        },
        { title: words.by_own, facts: words.wrong, colour: palette.raw, score: test?.by_own_statistics },
      ];
      const targets = test?.targets ?? [];
      const outputs = ways.flatMap(({ score }) => score?.outputs ?? []);
      const isClasses = Boolean(words.classes);
      const span = padded(extent([...outputs, ...(isClasses ? [0] : targets)]), 0.08);
      const blank = { range: [-1, 1], tickvals: [], mirror: true, linecolor: palette.rule };
      ways.forEach(({ title, facts, colour, score }, index) => {
        const truth = isClasses ? { range: [-0.5, 1.5], tickvals: [0, 1] } : { range: span };
        const panel = all[index].title(title, colour, facts);
        if (!score) {
          // Plotly draws no axes without a trace.
          panel.axes(blank, blank).add({ x: [], y: [] }).label(words.no_test, palette.muted, { x: 0, y: 0 });
          return;
        }
        panel.axes({ title: words.truth, ...truth }, { title: words.output, range: span });
        // A perfect model lies on the diagonal; a classifier changes its answer at zero.
        const guide = isClasses ? { x: [-0.5, 1.5], y: [0, 0] } : { x: span, y: span };
        panel.add({ ...guide, line: { color: palette.edge, width: em / 9, dash: "dash" } });
        panel.add({
          name: words.test,
          x: targets,
          y: score.outputs,
          mode: "markers",
          marker: { color: faded(colour, 0.7), size: em * 0.55 },
        });
      });
      return chart;
    },
  },
};
