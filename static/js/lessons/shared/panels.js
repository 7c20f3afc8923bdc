/** Lays panels out in one Plotly chart. Margins are fixed in em, so nothing shifts as tick labels change. */
/** @import {Chart, Spec, View} from "../../core/types.js" */
import { faded } from "../../core/palette.js";
import { numberText, roundValues } from "./axes.js";
import { fitting, LINE, shortened } from "./text.js";

// The size of tick labels, in em.
const TICK = 0.92;

/** @typedef {{left: number, top: number, width: number, height: number}} Box In pixels. */

/**
 * @typedef {object} Arrangement
 * @property {number} [top] Margins around each panel, in em.
 * @property {number} [right]
 * @property {number} [bottom]
 * @property {number} [left]
 * @property {number} [aside] Room to the right of all the panels, in em.
 * @property {number} [aspect] The width over height that suits a panel. It decides how many go in a row.
 * @property {boolean} [keepsAspect] Shrinks the panels to exactly that shape.
 */

export class Panel {
  isMirrored = false;
  name = "";

  /**
   * @param {Panels} panels
   * @param {number} index
   * @param {Box} box What the axes span.
   * @param {Box} cell The box with its margins. All of the panel's text stays inside it.
   */
  constructor(panels, index, box, cell) {
    this.chart = panels.chart;
    this.view = panels.view;
    this.box = box;
    this.cell = cell;
    this.suffix = index ? String(index + 1) : "";
  }

  get domain() {
    const { left, top, width, height } = this.box;
    const [from, to] = [this.onPaper(left, top + height), this.onPaper(left + width, top)];
    return { x: [from.x, Math.min(1, to.x)], y: [Math.max(0, from.y), to.y] };
  }

  /**
   * @param {number} left In pixels.
   * @param {number} top
   */
  onPaper(left, top) {
    return { xref: "paper", yref: "paper", x: left / this.view.width, y: 1 - top / this.view.height };
  }

  /**
   * Returns the pixel at which a point of the data is drawn.
   * @param {number} x
   * @param {number} y
   */
  pixel(x, y) {
    const [across, up] = ["x", "y"].map((letter) => this.chart.layout[`${letter}axis${this.suffix}`].range);
    return { left: this.#along("x", across, x), top: this.#along("y", up, y) };
  }

  /**
   * @param {string} letter
   * @param {number[]} range
   * @param {number} value
   */
  #along(letter, [from, to], value) {
    const share = (value - from) / (to - from);
    return letter === "x" ? this.box.left + share * this.box.width : this.box.top + (1 - share) * this.box.height;
  }

  /** Swaps the side margins, for curves that run leftward. The y axis then stands at their start, on the right. */
  mirror() {
    const { box, cell } = this;
    box.left = 2 * cell.left + cell.width - box.left - box.width;
    this.isMirrored = true;
    return this;
  }

  /**
   * Returns as many ticks as fit without overlapping or crossing the cell's edge.
   * @param {string} letter
   * @param {Spec} axis
   * @returns {{value: number, text: string}[]}
   */
  #ticks(letter, { range, tickvals, leastStep, format = numberText }) {
    const { em, measure } = this.view;
    const { left, width } = this.cell;
    const roomy = letter === "x" ? this.box.width / (4 * em) : this.box.height / (2.3 * em);
    for (let most = tickvals?.length ?? Math.max(5, Math.round(roomy)); ; most--) {
      /** @type {number[]} */
      const values = tickvals ?? roundValues(range, most, leastStep);
      const ticks = values
        .filter((_, index) => !tickvals || index % Math.ceil(values.length / most) === 0)
        .map((value) => {
          const text = format(value);
          const half = (em * TICK * (letter === "x" ? measure(text) + 0.4 : 1.1)) / 2;
          return { value, text, half, at: this.#along(letter, range, value) };
        })
        .filter(({ at, half }) => letter === "y" || Math.abs(at - left - width / 2) + half <= width / 2 + 0.1 * em);
      const isClear = ticks
        .slice(1)
        .every(({ at, half }, index) => Math.abs(at - ticks[index].at) >= half + ticks[index].half);
      if (isClear || most <= 1) return ticks;
    }
  }

  /**
   * An axis has a `range`, and may have a `title`, a `format` for its ticks, and either `tickvals` or the
   * `leastStep` between round ones. Any other setting is Plotly's.
   * @param {Spec} x
   * @param {Spec} y
   */
  axes(x, y) {
    const { view, box, cell } = this;
    const { palette, em } = view;
    const margin = this.isMirrored ? cell.left + cell.width - box.left - box.width : box.left - cell.left;
    /** @type {["x" | "y", "x" | "y", Spec][]} */
    const axes = [
      ["x", "y", x],
      ["y", "x", y],
    ];
    for (const [letter, other, axis] of axes) {
      const { title = "", format, leastStep, ...settings } = axis;
      const ticks = this.#ticks(letter, axis);
      const ticktext = ticks.map(({ text }) => text);
      const tickRoom = letter === "x" ? Number.POSITIVE_INFINITY : margin / em - (title ? 2 : 0.4);
      const titleRoom = (letter === "x" ? box.width : box.height) / em + 1;
      const text = shortened(view, title, titleRoom / 0.7);
      this.chart.layout[`${letter}axis${this.suffix}`] = {
        type: "linear",
        domain: this.domain[letter],
        anchor: other + this.suffix,
        ...(letter === "y" && this.isMirrored ? { side: "right" } : {}),
        title: { text, standoff: em * 0.35, font: { size: fitting(view, text, 1, titleRoom), color: palette.muted } },
        tickfont: { size: fitting(view, ticktext.join("<br>"), TICK, tickRoom), color: palette.muted },
        tickangle: 0,
        exponentformat: "power",
        gridcolor: faded(palette.rule, 0.7),
        gridwidth: em / 14,
        linecolor: palette.edge,
        linewidth: em / 14,
        zerolinewidth: em / 14,
        showline: true,
        zeroline: false,
        fixedrange: true,
        automargin: false,
        ...settings,
        tickvals: ticks.map(({ value }) => value),
        ticktext,
      };
    }
    return this;
  }

  /**
   * A trace with a `name` is part of the figure's numbers; one without is decoration.
   * @param {Spec} trace
   */
  add(trace) {
    const place = trace.scene ? {} : { xaxis: `x${this.suffix}`, yaxis: `y${this.suffix}` };
    const hoverinfo = trace.name ? "x+y" : "skip";
    this.chart.data.push({
      type: "scatter",
      mode: "lines",
      hoverinfo,
      ...place,
      ...trace,
      meta: { panel: this.name, ...trace.meta },
    });
    return this;
  }

  /**
   * @param {string} text
   * @param {string} colour
   * @param {string} [facts] Lines of smaller type beneath.
   * @param {string} [factColour]
   */
  title(text, colour, facts = "", factColour = this.view.palette.ink) {
    this.name = text;
    let bottom = this.box.top - 0.35 * this.view.em;
    if (facts) bottom -= this.#heading(facts, 0.95, factColour, bottom);
    this.#heading(`<b>${text}</b>`, 1.1, colour, bottom);
    return this;
  }

  /**
   * Writes text above the middle of the box, or as near to the middle as the cell allows.
   * @param {string} text
   * @param {number} wanted Its size in em.
   * @param {string} color
   * @param {number} bottom
   * @returns {number} The height that is kept for it.
   */
  #heading(text, wanted, color, bottom) {
    const { view, box, cell } = this;
    const size = fitting(view, text, wanted, cell.width / view.em - 0.8);
    const middle = inside(box.left + box.width / 2, size * view.measure(text) + 0.8 * view.em, cell.left, cell.width);
    const height = text.split("<br>").length * LINE * wanted * view.em;
    this.write(text, middle, bottom - height / 2, { font: { size, color } });
    return height;
  }

  /**
   * Text at a pixel of the chart.
   * @param {string} text
   * @param {number} left
   * @param {number} top
   * @param {Spec} settings
   */
  write(text, left, top, settings) {
    const plain = { showarrow: false, xanchor: "center", yanchor: "middle", borderpad: 0, borderwidth: 0 };
    this.chart.layout.annotations.push({ text, ...plain, ...this.onPaper(left, top), ...settings });
    return this;
  }

  /**
   * Text at a point of the data, moved in from the edge as far as it must be.
   * @param {string} text
   * @param {string} color
   * @param {{x: number, y: number, rise?: number, share?: number}} place It is raised by `rise` em, and takes at
   *   most `share` of the panel's width.
   */
  label(text, color, { x, y, rise = 0, share = 1 }) {
    const { view, box } = this;
    const size = fitting(view, text, 0.95, (share * box.width) / view.em - 0.6);
    const { left, top } = this.pixel(x, y);
    return this.write(
      text,
      inside(left, size * view.measure(text) + 0.6 * view.em, box.left, box.width),
      inside(top - rise * view.em, size * (text.split("<br>").length * LINE + 0.4), box.top, box.height),
      { font: { size, color }, bgcolor: faded(view.palette.paper, 0.75) },
    );
  }

  /**
   * A horizontal line across the panel.
   * @param {number} y
   * @param {Spec} line
   */
  level(y, line) {
    const place = { xref: `x${this.suffix} domain`, yref: `y${this.suffix}`, x0: 0, x1: 1, y0: y, y1: y };
    this.chart.layout.shapes.push({
      type: "line",
      layer: "below",
      line: { width: this.view.em / 12, ...line },
      ...place,
    });
    return this;
  }
}

/**
 * Moves `middle` as little as possible so that an item of this length, centred there, lies within the span.
 * @param {number} middle
 * @param {number} length
 * @param {number} start
 * @param {number} span
 */
function inside(middle, length, start, span) {
  return Math.max(start + length / 2, Math.min(middle, start + span - length / 2));
}

export class Panels {
  /**
   * @param {View} view
   * @param {number} count
   * @param {Arrangement} [arrangement]
   */
  constructor(view, count, arrangement = {}) {
    const { top = 1.9, right = 1.2, bottom = 3.2, left = 4.8, aspect = 1.5, keepsAspect = false } = arrangement;
    const { height, em, palette } = view;
    const width = view.width - (arrangement.aside ?? 0) * em;
    this.view = view;
    /** @type {Chart} */
    this.chart = {
      data: [],
      layout: {
        width: view.width,
        height,
        margin: { l: 0, r: 0, t: 0, b: 0 },
        font: { family: view.font, size: em, color: palette.ink },
        paper_bgcolor: "rgba(0, 0, 0, 0)",
        plot_bgcolor: "rgba(0, 0, 0, 0)",
        hoverlabel: { bgcolor: palette.paper, bordercolor: palette.edge, font: { color: palette.ink, size: em } },
        hovermode: "closest",
        dragmode: false,
        showlegend: false,
        annotations: [],
        shapes: [],
      },
    };

    const grids = Array.from({ length: count }, (_, index) => {
      const [columns, rows] = [index + 1, Math.ceil(count / (index + 1))];
      const inner = {
        width: Math.max(8, width / columns - (left + right) * em),
        height: Math.max(8, height / rows - (top + bottom) * em),
      };
      return { columns, rows, ...inner, fitted: Math.min(inner.width / aspect, inner.height) };
    });
    const grid = grids.reduce((best, each) => (each.fitted > best.fitted ? each : best));
    const size = keepsAspect ? { width: grid.fitted * aspect, height: grid.fitted } : grid;
    this.all = Array.from({ length: count }, (_, index) => {
      const [column, row] = [index % grid.columns, Math.floor(index / grid.columns)];
      const share = { width: width / grid.columns, height: height / grid.rows };
      const cell = { left: column * share.width, top: row * share.height, ...share };
      const box = {
        left: cell.left + left * em + (grid.width - size.width) / 2,
        top: cell.top + top * em + (grid.height - size.height) / 2,
        width: size.width,
        height: size.height,
      };
      return new Panel(this, index, box, cell);
    });
  }
}
