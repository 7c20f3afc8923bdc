/** Shows the text that the server wrote for a figure. */
/** @import {Config, Note} from "./types.js" */
import { copyOnClick, make, makeTable, one } from "./dom.js";

/** @type {WeakMap<HTMLElement, string>} */
const shownExtras = new WeakMap();

/**
 * Puts a figure's sentence, and any formula, table, code and links, under it.
 * @param {{element: HTMLElement, title: string}} figure
 * @param {Note} note
 * @param {Config} config
 */
export function showNote({ element: figure, title }, note, config) {
  const caption = one(figure, ".caption", HTMLElement);
  // Only an offline file has `axes`. Clicks do nothing there, so the hint about clicking is left out.
  const sentences = note.hint && !config.axes ? `${note.caption} ${note.hint}` : note.caption;
  if (caption.textContent !== sentences) caption.textContent = sentences;

  const { formula, table, code, links } = note;
  const extras = JSON.stringify([formula, table, code, links]);
  if (shownExtras.get(figure) === extras) return;
  shownExtras.set(figure, extras);

  /** @type {HTMLElement[]} */
  const parts = [];
  if (formula) parts.push(make("div", { className: "formula", innerHTML: formula }));
  if (table) parts.push(makeTable(table, title));
  for (const [library, line] of Object.entries(code ?? {})) {
    const button = make("button", { type: "button", ariaLabel: `${config.words.copy}: ${library}` }, config.words.copy);
    copyOnClick(button, () => line, config.words);
    parts.push(make("div", { className: "code" }, make("b", {}, library), make("pre", {}, line), button));
  }
  if (links.length) {
    const anchors = links.map(({ label, href }) => make("a", { className: "button", href: config.root + href }, label));
    parts.push(make("div", { className: "actions links" }, ...anchors));
  }
  one(figure, ".extras", HTMLElement).replaceChildren(...parts);
}
