/** A figure as a whole slide: its question, the chart, its sentence, and the link if wanted. */
/** @import {Figure} from "../figure.js" */
/** @import {Result, Spec, View} from "../types.js" */
import { make } from "../dom.js";
import { escapeText } from "../figure.js";
import { readPalette } from "../palette.js";

export const SLIDE = { width: 1280, height: 720 };
const EM = 21;
const MARGIN = 28;
const QR_SIZE = 190;

/**
 * @typedef {object} Look
 * @property {string} theme
 * @property {string} [link]
 * @property {string} [qr] A data: address.
 * @property {string} [subtitle]
 * @property {number} [captionLines] Fixed in an animation, so that the chart holds still.
 */

/**
 * Plotly does not wrap text.
 * @param {string[]} pieces Lines may break between them.
 * @param {number} size
 * @param {number} room
 */
function wrapped(pieces, size, room) {
  const ruler = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  const lines = [""];
  for (const piece of pieces) {
    if (ruler.measureText(lines.at(-1) + piece).width > room) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map(escapeText);
}

/**
 * @param {Figure} figure
 * @param {Result} result
 * @param {Look} look
 * @param {Partial<View>} [overrides]
 */
export function slideChart(figure, result, look, overrides = {}) {
  const palette = readPalette(look.theme.endsWith("dark") ? "dark" : "light");
  const width = SLIDE.width - 2 * MARGIN;
  const room = width - (look.qr ? QR_SIZE + MARGIN : 0);
  const caption = wrapped(result.display[figure.name].caption.split(/(?<= )/), EM, room);
  const link = look.link ? wrapped([...look.link], EM * 0.6, room) : [];
  const textHeight = 1.3 * EM * ((look.captionLines ?? caption.length) + 0.6 * link.length + 0.8);
  const [top, bottom] = [MARGIN + 2 * EM, MARGIN / 2 + Math.max(textHeight, look.qr ? QR_SIZE : 0)];
  const height = SLIDE.height - top - bottom;
  const { data, layout } = figure.chart(result, { width, height, em: EM, palette, ...overrides });

  /** @type {(text: string, size: number, y: number, settings: Spec) => Spec} */
  const text = (text, size, y, settings) => ({
    text,
    font: { size, color: palette.ink },
    ...{ xref: "paper", yref: "paper", x: 0, y, xanchor: "left", align: "left", showarrow: false },
    ...settings,
  });
  layout.annotations.push(
    text(`<b>${escapeText(figure.title)}</b>`, EM * 1.35, 1, { yanchor: "bottom", yshift: EM * 0.4 }),
    text(escapeText(look.subtitle ?? ""), EM * 1.1, 1, { x: 1, xanchor: "right", yanchor: "bottom", yshift: EM * 0.5 }),
    text(caption.join("<br>"), EM, 0, { yanchor: "top", yshift: -EM * 0.4 }),
    text(link.join("<br>"), EM * 0.6, 0, { yanchor: "bottom", yshift: MARGIN / 2 - bottom }),
  );
  const corner = { xref: "paper", yref: "paper", x: 1, y: 0, xanchor: "right", yanchor: "top" };
  layout.images = look.qr ? [{ source: look.qr, ...corner, sizex: QR_SIZE / width, sizey: QR_SIZE / height }] : [];
  for (const scene of Object.keys(layout).filter((key) => key.startsWith("scene"))) {
    layout[scene].camera = /** @type {PlotlyElement} */ (figure.plot).layout[scene]?.camera ?? layout[scene].camera;
  }
  if (!look.theme.startsWith("transparent")) layout.paper_bgcolor = palette.paper;
  const margin = { l: MARGIN, r: MARGIN, t: top, b: bottom, autoexpand: false };
  return { data, layout: { ...layout, ...SLIDE, margin } };
}

/**
 * The content security policy lets no script fetch a data: address, so it is decoded here.
 * @param {string} address
 */
export function blobOf(address) {
  const comma = address.indexOf(",");
  const content = address.slice(comma + 1);
  const isBinary = address.slice(0, comma).endsWith("base64");
  return new Blob([
    isBinary ? Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0)) : decodeURIComponent(content),
  ]);
}
