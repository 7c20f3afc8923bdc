/** Being a good guest in a slide deck. */
/** @import {Experiment} from "../core/experiment.js" */
import { one } from "../core/dom.js";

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

/** A clicker sends PageDown to whatever has the focus, and a slider that was touched would take it. */
function keepClickerWorking() {
  let usesPointer = false;
  const handBack = () => setTimeout(() => parent.focus());
  addEventListener("pointerup", ({ target }) => {
    usesPointer = true;
    if (!needsFocus(target)) handBack();
  });
  addEventListener("change", () => usesPointer && handBack());
  // These end the typing or close the menu. An open menu keeps the key's press to itself, but not its release.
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
      // reveal.js, and so Quarto, understands this. Any other deck gets the next press.
      parent.postMessage(JSON.stringify({ method, args: [] }), "*");
      handBack();
    },
    { capture: true },
  );
}

function fitCaption() {
  const caption = one(document, ".caption", HTMLElement);
  for (let size = 1; size > 0.55; size -= 0.05) {
    caption.style.fontSize = `${size}rem`;
    if (caption.scrollHeight <= caption.clientHeight + 1) return;
  }
}

/** @param {Experiment} experiment */
export function settleInFrame(experiment) {
  document.addEventListener("drawn", fitCaption);
  if (parent === window) return;
  keepClickerWorking();
  addEventListener("message", ({ data }) => {
    if (data === "slide:stop") document.dispatchEvent(new Event("slide-left"));
    // A race that ran while its slide was waiting in the wings is worth seeing from the start.
    if (data === "slide:start" && experiment.config.streams) experiment.refresh();
  });
}
