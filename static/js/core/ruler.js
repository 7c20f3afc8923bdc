/** Measures text as Plotly will set it. */
import { make } from "./dom.js";

// Plotly draws an exponent at this share of the font size.
const RAISED = 0.7;

/**
 * @param {string} font A CSS font family.
 * @param {number} size In pixels. Some fonts change their shapes with their size.
 * @returns {(text: string) => number} The width in em of a text's longest line. The text is in Plotly's markup.
 */
export function ruler(font, size) {
  const canvas = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
  canvas.textRendering = "geometricPrecision";
  /** @param {string} markup */
  const width = (markup) => canvas.measureText(markup.replace(/<[^>]*>/g, "").replace(/&\w+;/g, "&")).width / size;
  return (text) => {
    canvas.font = `${text.includes("<b>") ? "bold " : ""}${size}px ${font}`;
    const lines = text.split("<br>").map((line) => line.split(/<\/?sup>/));
    return Math.max(
      ...lines.map((parts) => parts.reduce((sum, part, at) => sum + width(part) * (at % 2 ? RAISED : 1), 0)),
    );
  };
}
