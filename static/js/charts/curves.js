/** Curves of log10 sizes, and labels set beside them. Measurement is solid and theory dashed. */
/** @import {Range, Spec} from "../types.js" */
/** @import {Panel} from "./panels.js" */
/** @import {Band} from "api" */
import { faded } from "../palette.js";
import { counting, sizeText } from "./axes.js";
import { textWidth } from "./panels.js";

/** @typedef {{text: string, colour: string, x: number, y: number, isBelow?: boolean}} Tag */
/** @typedef {{left: number, bottom: number, wide: number}} TextLine In pixels, from the panel's lower left. */

/** @param {Band} band */
export function bandValues(band) {
  return [...band.low, ...band.median, ...band.high, ...(band.theory ?? [])];
}

/**
 * @param {Panel} panel
 * @param {string} name
 * @param {number[]} x
 * @param {(number | null)[]} y
 * @param {Spec} line
 * @param {Spec} [extra]
 */
export function addSizes(panel, name, x, y, line, extra = {}) {
  panel.add({
    name,
    x,
    y,
    line: { width: panel.view.em * 0.2, ...line },
    mode: x.length <= 2 ? "lines+markers" : "lines",
    text: y.map((size, index) => (size === null ? "" : `${x[index]}: ${sizeText(size)}`)),
    hoverinfo: "text",
    meta: { isLog: true },
    ...extra,
  });
}

/**
 * The median, the band over the trials, and the theory on top.
 * @param {Panel} panel
 * @param {Band} band
 * @param {{name: string, colour: string, range: Range, first?: number, theoryColour?: string, x?: number[]}} style
 */
export function addBand(panel, band, { name, colour, range, first = 0, theoryColour, ...style }) {
  const { em, words, palette } = panel.view;
  const x = style.x ?? counting(band.median.length, first);
  // Exactly zero has no place on a log axis, so the band runs off the bottom there.
  const floored = (/** @type {(number | null)[]} */ sizes) => sizes.map((size) => size ?? 2 * range[0] - range[1]);
  panel.add({
    x: [...x, ...x.toReversed()],
    y: [...floored(band.high), ...floored(band.low).reverse()],
    fill: "toself",
    fillcolor: faded(colour, 0.2),
    line: { width: 0 },
    meta: { band: { name, x, low: band.low, high: band.high } },
  });
  addSizes(panel, name, x, band.median, { color: colour, width: em * 0.25 });
  if (band.theory) {
    const line = { color: theoryColour ?? palette.ink, width: em * 0.11, dash: `${em * 0.5}px,${em * 0.4}px` };
    addSizes(panel, `${name}: ${words.theory}`, x, band.theory, line);
  }
  const zeros = x.filter((_, index) => band.median[index] === null);
  if (zeros.length) {
    const y = range[0] + 0.03 * (range[1] - range[0]);
    const marked = zeros.filter((_, index) => index % Math.ceil(zeros.length / 30) === 0);
    const marker = { symbol: "x-thin", size: em * 0.5, line: { color: colour, width: em * 0.14 } };
    const drop = band.median.map((size, index) =>
      size === null ? y : [index - 1, index + 1].some((near) => band.median[near] === null) ? size : null,
    );
    panel.add({ x, y: drop, line: { color: colour, width: em * 0.1, dash: "dot" } });
    panel.add({ x: marked, y: marked.map(() => y), mode: "markers", marker });
  }
}

/**
 * A tag for the end of a curve. If the curve ends at zero, the tag sits on the floor and says so.
 * @param {Panel} panel
 * @param {{text: string, colour: string, x: number, y: number | null | undefined}} end
 * @param {Range} range
 * @returns {Tag}
 */
export function endTag(panel, { text, colour, x, y }, range) {
  if (y != null) return { text, colour, x, y };
  return { text: `${text}: ${panel.view.words.zero}`, colour, x, y: range[0] + 0.12 * (range[1] - range[0]) };
}

/**
 * Sets each tag beside its point, where it covers the least of the other tags and of the lines drawn so far.
 * @param {Panel} panel
 * @param {Tag[]} tags
 * @param {TextLine[]} [written] Text that is already on the panel.
 */
export function placeTags(panel, tags, written = []) {
  const { em } = panel.view;
  const { width, height } = panel.box;
  const [xRange, yRange] = ["x", "y"].map((letter) => panel.chart.layout[`${letter}axis${panel.suffix}`].range);
  const across = (/** @type {number} */ x) => ((x - xRange[0]) / (xRange[1] - xRange[0])) * width;
  const up = (/** @type {number} */ y) => ((y - yRange[0]) / (yRange[1] - yRange[0])) * height;
  const ink = inkOf(panel, across, up);
  const tall = em * 1.25;
  const taken = [...written];
  /** @type {{x: number, y: number, bottom: number}[]} */
  const placed = [];

  for (const tag of tags) {
    const wide = textWidth(tag.text) * em * 0.95;
    const [x, y] = [across(tag.x), Math.min(Math.max(up(tag.y), 0), height)];
    let best = { left: 0, bottom: 0, wide, cost: Number.POSITIVE_INFINITY };
    for (const wantedLeft of [x + em * 0.5, x - wide - em * 0.5]) {
      for (let rise = -14; rise <= 14; rise++) {
        const left = Math.max(em * 0.3, Math.min(wantedLeft, width - wide));
        const bottom = Math.max(em * 0.15, Math.min(y + (rise * tall) / 3 - tall / 2, height - tall));
        const overlaps = taken.filter(
          (box) => box.left < left + wide && left < box.left + box.wide && Math.abs(box.bottom - bottom) < tall * 0.97,
        );
        const covered = ink.filter(
          ([px, py]) => px > left - 3 && px < left + wide + 3 && py > bottom - 3 && py < bottom + tall + 3,
        );
        const distance = Math.abs(bottom + tall / 2 - y) + Math.max(0, left - x, x - left - wide);
        // Touching a line is bad, and lying along one is worse.
        const hidden = Math.min(4, 1.5 * covered.length) + Math.min(1.5, 0.03 * covered.length);
        // Without colour, only their order tells which tag belongs to which of two close curves.
        const swapped = placed.filter(
          (other) => other.x === x && Math.abs(other.y - y) > 2 && (other.y - y) * (other.bottom - bottom) < 0,
        );
        const cost = 100 * overlaps.length + 4 * swapped.length + hidden + distance / tall;
        if (cost < best.cost) best = { left, bottom, wide, cost };
      }
    }
    taken.push(best);
    placed.push({ x, y, bottom: best.bottom });
    const isLeftOfPoint = best.left + wide / 2 < x;
    panel.corner(tag.text, {
      x: (best.left + (isLeftOfPoint ? wide : 0)) / width,
      y: (best.bottom + tall / 2) / height,
      xanchor: isLeftOfPoint ? "right" : "left",
      yanchor: "middle",
      font: { size: em * 0.95, color: tag.colour },
      bgcolor: faded(panel.view.palette.paper, 0.72),
      borderpad: 0,
    });
  }
}

/**
 * Points, in pixels, along the panel's lines.
 * @param {Panel} panel
 * @param {(x: number) => number} across
 * @param {(y: number) => number} up
 */
function inkOf(panel, across, up) {
  const samples = 80;
  const lines = panel.chart.data.filter(
    (trace) => trace.xaxis === `x${panel.suffix}` && trace.line && !trace.fill && !trace.z,
  );
  return lines.flatMap(({ x, y }) =>
    counting(x.length > 1 ? samples : 0).flatMap((sample) => {
      const position = (sample / samples) * (x.length - 1);
      const [index, share] = [Math.floor(position), position % 1];
      if (y[index] === null || y[index + 1] === null) return [];
      const left = across(x[index] + share * (x[index + 1] - x[index]));
      const bottom = up(y[index] + share * (y[index + 1] - y[index]));
      // A steep line would slip through a tag between two samples, so its climb is filled in.
      const climb = (up(y[index + 1]) - up(y[index])) * Math.min(1, (x.length - 1) / samples);
      const steps = Math.min(8, 1 + Math.floor(Math.abs(climb) / 5));
      return counting(steps).map((step) => [left, bottom + (climb * step) / steps]);
    }),
  );
}
