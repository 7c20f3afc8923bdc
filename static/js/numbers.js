/** A figure's numbers as a table, read from the traces that it draws. */
/** @import {Figure} from "./figure.js" */
/** @import {Spec} from "./types.js" */
import { make, makeTable, one } from "./dom.js";

const MOST_ROWS_SHOWN = 400;

/** @typedef {string | number | null} Cell */

/** @param {string} markup Plotly's. */
function plain(markup) {
  const text = markup.replaceAll("<br>", " ").replace(/<[^>]*>/g, "");
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/**
 * A trace's `meta` may say that it draws something other than the numbers themselves: `values` and `xValues`
 * replace what is drawn, `isLog` marks logarithms, and `xLog10Unit` gives the unit of x.
 * @param {Spec} trace
 * @returns {Cell[][]}
 */
function rowsOf({ name, x, y, z, meta }) {
  const unit = meta.xLog10Unit ? ` (x / 10^${meta.xLog10Unit})` : "";
  const lead = [plain(meta.panel), plain(name) + (meta.isLog ? " (log10)" : "") + unit];
  /** @type {number[]} */
  const xs = meta.xValues ?? x;
  if (!z) return xs.map((across, index) => [...lead, across, (meta.values ?? y)[index], null]);
  /** @type {Cell[][]} */
  const grid = meta.values ?? z;
  return grid.flatMap((row, index) => row.map((value, column) => [...lead, xs[column], y[index], value]));
}

/**
 * @param {Figure} figure
 * @returns {Cell[][]} The header first, then curves, then grids.
 */
export function numbersOf(figure) {
  const { words } = figure.experiment.config;
  const settings = { ...figure.experiment.settings, view: "contour" };
  const traces = figure.result ? figure.chart(figure.result, { settings }).data.filter((trace) => trace.name) : [];
  const ordered = traces.toSorted((a, b) => Number("z" in a) - Number("z" in b));
  return [[words.panel, words.series, "x", "y", words.value], ...ordered.flatMap(rowsOf)];
}

/** @param {Cell[][]} rows */
export function toCsv(rows) {
  /** @param {Cell} cell */
  const written = (cell) =>
    // The apostrophe stops a spreadsheet from running a column's name as a formula.
    typeof cell === "string" ? `"${cell.replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"` : (cell ?? "");
  return `\ufeff${rows.map((row) => row.map(written).join(",")).join("\r\n")}\r\n`;
}

/** @param {Figure} figure */
export function bindNumbers(figure) {
  const button = one(figure.element, "[data-numbers]", HTMLButtonElement);
  const place = one(figure.element, ".numbers", HTMLElement);
  const show = () => {
    if (place.hidden) return;
    const { words } = figure.experiment.config;
    const rows = numbersOf(figure);
    const texts = rows
      .slice(0, MOST_ROWS_SHOWN + 1)
      .map((row) => row.map((cell) => String(typeof cell === "number" ? +cell.toPrecision(5) : (cell ?? ""))));
    const more = rows.length > texts.length ? [make("p", { className: "small" }, words.more_rows)] : [];
    place.replaceChildren(makeTable(texts, `${button.textContent}: ${figure.title}`), ...more);
  };
  button.addEventListener("click", () => {
    place.hidden = !place.hidden;
    button.ariaExpanded = String(!place.hidden);
    show();
  });
  figure.element.addEventListener("drawn", show);
}
