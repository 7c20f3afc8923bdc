/** Makes an embedded figure work inside a slide deck: its caption fits, and keys that turn slides reach the deck. */
/** @import {Experiment} from "../core/experiment.js" */
import { one } from "../core/dom.js";
import { bindQuestion } from "./question.js";

const PAGE_KEYS = new Map([
  ["PageDown", "next"],
  ["PageUp", "prev"],
]);

/**
 * An open menu, or a box being typed in, still needs the focus.
 * @param {EventTarget | null} target
 */
function needsFocus(target) {
  return target instanceof Element && target.closest("select, [type=number], [type=text]") !== null;
}

/** Returns the focus to the deck after a control is used, or a slider would take the PageDown that a clicker sends. */
function keepClickerWorking() {
  let usesPointer = false;
  // While an answer is hidden the frame keeps the focus, so that the next click of the clicker reveals it.
  const handBack = () => setTimeout(() => document.getElementById("reveal") || parent.focus());
  addEventListener("pointerup", ({ target }) => {
    usesPointer = true;
    if (!needsFocus(target)) handBack();
  });
  addEventListener("change", () => usesPointer && handBack());
  // Escape and Enter end typing or close a menu. An open menu swallows keydown, so this listens for keyup.
  addEventListener("keyup", ({ key, target }) => {
    if (key === "Escape" || (key === "Enter" && needsFocus(target))) handBack();
  });
  addEventListener(
    "keydown",
    (event) => {
      usesPointer = false;
      const method = PAGE_KEYS.get(event.key);
      if (!method) return;
      event.preventDefault();
      // reveal.js, which Quarto uses, turns the slide on this message. Other decks get the focus, and so the next key
      // press.
      parent.postMessage(JSON.stringify({ method, args: [] }), "*");
      setTimeout(() => parent.focus());
    },
    { capture: true },
  );
}

/**
 * Shrinks a text until it fits its box.
 * @param {HTMLElement} element
 * @param {number} largest In rem.
 */
function fit(element, largest) {
  for (let size = largest; size > 0.55; size -= 0.05) {
    element.style.fontSize = `${size}rem`;
    if (element.scrollHeight <= element.clientHeight + 1) return;
  }
}

export function fitCaption() {
  document.addEventListener("drawn", () => fit(one(document, ".caption", HTMLElement), 1));
}

/** @param {Experiment} experiment */
export function settleInFrame(experiment) {
  fitCaption();
  if (document.getElementById("reveal")) {
    bindQuestion(experiment);
    new ResizeObserver(() => fit(one(document, "h1", HTMLElement), 1.3)).observe(document.body);
  }
  const button = one(document, "[data-full-screen]", HTMLButtonElement);
  button.hidden = !document.fullscreenEnabled;
  button.addEventListener("click", () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
  );
  if (parent === window) return;
  keepClickerWorking();
  addEventListener("message", ({ data }) => {
    if (data === "slide:stop") document.dispatchEvent(new Event("slide-left"));
    // A training run may have finished before its slide was shown, so it starts again.
    if (data === "slide:start" && experiment.feeds[0].job.streams) experiment.refresh();
  });
}
