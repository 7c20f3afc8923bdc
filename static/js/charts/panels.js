/** Lays panels out in one Plotly chart. Margins are fixed in em, so nothing shifts as tick labels change. */
/** @import {Chart, Spec, View} from "../types.js" */
import { faded } from "../palette.js";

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
  /**
   * @param {Panels} panels
   * @param {number} index
   * @param {{left: number, top: number, width: number, height: number}} box In pixels.
   */
  constructor(panels, index, box) {
    const { width, height } = panels.view;
    this.chart = panels.chart;
    this.view = panels.view;
    this.box = box;
    this.suffix = index ? String(index + 1) : "";
    this.domain = {
      x: [box.left / width, Math.min(1, (box.left + box.width) / width)],
      y: [Math.max(0, 1 - (box.top + box.height) / height), 1 - box.top / height],
    };
    this.name = "";
  }

  /**
   * @param {Spec} x Plotly's axis settings, with `title` as plain text.
   * @param {Spec} y
   */
  axes(x, y) {
    const { palette, em } = this.view;
    /** @type {["x" | "y", "x" | "y", Spec][]} */
    const axes = [
      ["x", "y", x],
      ["y", "x", y],
    ];
    for (const [letter, other, { title, ...settings }] of axes) {
      const length = letter === "x" ? this.box.width / 1.8 : this.box.height;
      this.chart.layout[`${letter}axis${this.suffix}`] = {
        type: "linear",
        domain: this.domain[letter],
        anchor: other + this.suffix,
        title: { text: title ?? "", standoff: em * 0.35, font: { size: em, color: palette.muted } },
        tickfont: { size: em * 0.92, color: palette.muted },
        nticks: Math.max(4, Math.round(length / (em * 2.8))),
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
   * @param {string} [facts] A line of smaller type beneath.
   */
  title(text, colour, facts) {
    const { em, palette } = this.view;
    this.name = text;
    const room = this.box.width + 2.5 * em;
    const place = { x: 0.5, y: 1, yanchor: "bottom" };
    const factLines = facts?.split("<br>") ?? [];
    const yshift = factLines.length * 1.3 * em + 0.15 * em;
    this.corner(`<b>${text}</b>`, { ...place, yshift, font: { size: fitting(text, em * 1.1, room), color: colour } });
    if (facts) {
      const size = Math.min(...factLines.map((line) => fitting(line, em, room * 1.08)));
      this.corner(facts, { ...place, yshift: 0.1 * em, font: { size, color: palette.ink } });
    }
    return this;
  }

  /**
   * Text placed by shares of the panel's width and height.
   * @param {string} text
   * @param {Spec} settings
   */
  corner(text, { x, y, ...settings }) {
    const [[left, right], [bottom, top]] = [this.domain.x, this.domain.y];
    const place = { xref: "paper", yref: "paper", x: left + x * (right - left), y: bottom + y * (top - bottom) };
    this.chart.layout.annotations.push({ text, showarrow: false, xanchor: "center", ...place, ...settings });
    return this;
  }

  /**
   * Text placed at a point of the data.
   * @param {string} text
   * @param {string} colour
   * @param {Spec} settings
   */
  label(text, colour, settings) {
    const { em, palette } = this.view;
    this.chart.layout.annotations.push({
      text,
      xref: `x${this.suffix}`,
      yref: `y${this.suffix}`,
      showarrow: false,
      font: { size: em * 0.95, color: colour },
      bgcolor: faded(palette.paper, 0.75),
      borderpad: 0,
      ...settings,
    });
    return this;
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
 * About how wide a text is, in em. Korean letters are twice as wide as Latin ones.
 * @param {string} text
 */
export function textWidth(text) {
  const plain = text.replace(/<[^>]*>/g, "").replace(/&\w+;/g, "&");
  return [...plain].reduce((width, letter) => width + (letter >= "\u2e80" ? 0.95 : 0.55), 0);
}

/**
 * The font size, reduced if the text would not fit.
 * @param {string} text
 * @param {number} size
 * @param {number} room In pixels.
 */
function fitting(text, size, room) {
  return Math.min(size, room / textWidth(text));
}

export class Panels {
  /**
   * @param {View} view
   * @param {number} count
   * @param {Arrangement} [arrangement]
   */
  constructor(view, count, arrangement = {}) {
    const { top = 1.9, right = 1.2, bottom = 3, left = 4.8, aspect = 1.5, keepsAspect = false } = arrangement;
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
        font: { family: getComputedStyle(document.body).fontFamily, size: em, color: palette.ink },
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
    this.columns = grid.columns;
    this.all = Array.from({ length: count }, (_, index) => {
      const [column, row] = [index % grid.columns, Math.floor(index / grid.columns)];
      return new Panel(this, index, {
        left: (column * width) / grid.columns + left * em + (grid.width - size.width) / 2,
        top: (row * height) / grid.rows + top * em + (grid.height - size.height) / 2,
        width: size.width,
        height: size.height,
      });
    });
  }
}
