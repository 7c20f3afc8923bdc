/** Small helpers that find and make elements, copy text and save files. */
/**
 * @template {Element} E
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => E} type
 * @returns {E}
 */
export function one(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page has no ${selector}`);
  return found;
}

/**
 * @template {Element} E
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => E} type
 * @returns {E[]}
 */
export function all(parent, selector, type) {
  return /** @type {E[]} */ ([...parent.querySelectorAll(selector)].filter((found) => found instanceof type));
}

/**
 * Makes an element. Children that are strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * A table that scrolls by itself if it is wider than the page.
 * @param {string[][]} rows The first is the header.
 * @param {string} label
 */
export function makeTable([header = [], ...rows], label) {
  const table = make(
    "table",
    {},
    make("tr", {}, ...header.map((cell) => make("th", { scope: "col" }, cell))),
    ...rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", {}, cell)))),
  );
  return make("div", { className: "scrolls", tabIndex: 0, role: "group", ariaLabel: label }, table);
}

/**
 * Copies a text, and tells whether the browser allowed it.
 * @param {string} text
 * @param {HTMLElement} button The one that was pressed. It keeps the focus.
 */
export async function copyText(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Over plain http, which many departments use, a page can copy only what is selected.
    const area = document.createElement("textarea");
    Object.assign(area, { className: "unseen", value: text, readOnly: true });
    // Nothing outside an open dialog can be selected, so the text goes beside the button.
    button.after(area);
    area.select();
    const isCopied = document.execCommand("copy");
    area.remove();
    button.focus();
    return isCopied;
  }
}

/**
 * @param {HTMLButtonElement} button
 * @param {() => string} text
 * @param {Record<string, string>} words
 */
export function copyOnClick(button, text, words) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    button.textContent = (await copyText(text(), button)) ? words.copied : words.not_copied;
    setTimeout(() => {
      button.textContent = label;
    }, 1500);
  });
}

/**
 * @param {Blob} content
 * @param {string} name
 */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
