/** Brings a figure and its controls together: on the whole screen, or one under the other on a phone. */
/** @import {Figure} from "../core/figure.js" */
import { all, one } from "../core/dom.js";

// This matches static/css/lesson.css.
export const PHONE = matchMedia("(width < 54rem)");

/**
 * Moves the figure's main controls into it.
 * @param {HTMLElement} figure
 * @returns {() => void} A function that puts them back.
 */
function borrowControls(figure) {
  const own = one(figure, ".own-controls", HTMLElement);
  const controls = (figure.dataset.embedControls?.split(",") ?? [])
    .flatMap((name) => all(document, `[data-control="${name}"]`, HTMLElement))
    .filter((control) => !own.contains(control));
  const places = controls.map((control) => {
    const place = new Comment();
    control.before(place);
    return place;
  });
  own.prepend(...controls);
  return () => {
    for (const [index, place] of places.entries()) place.replaceWith(controls[index]);
  };
}

/** @param {Figure} figure */
export function bindFullScreen({ element }) {
  const button = one(element, "[data-full-screen]", HTMLButtonElement);
  const label = button.textContent;
  /** @type {(() => void) | null} */
  let giveBack = null;

  function leave() {
    if (!giveBack) return;
    giveBack();
    giveBack = null;
    element.classList.remove("is-full");
    button.textContent = label;
    if (document.fullscreenElement) document.exitFullscreen();
    element.scrollIntoView({ block: "center" });
  }

  button.addEventListener("click", () => {
    if (giveBack) return leave();
    giveBack = borrowControls(element);
    element.classList.add("is-full");
    button.textContent = button.dataset.leave ?? "";
    // Where the browser has no full screen, as on an iPhone, the figure still fills the window.
    if (!document.fullscreenEnabled) return;
    // The browser takes a moment, in which the reader may already have left.
    const entering = document.documentElement.requestFullscreen();
    entering.then(() => (giveBack ? undefined : document.exitFullscreen())).catch(() => {});
  });
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || leave());
  addEventListener("keydown", ({ key }) => key === "Escape" && leave());
  addEventListener("popstate", leave);
}

/**
 * On a phone the controls stand under one figure of each chapter, and a button on any other figure fetches them.
 * @param {HTMLElement} side A chapter's column of controls.
 */
export function bindPhoneControls(side) {
  const first = /** @type {HTMLElement} */ (side.previousElementSibling);
  let giveBack = () => {};

  /** @param {HTMLElement} figure */
  function bringTo(figure) {
    giveBack();
    giveBack = PHONE.matches ? borrowControls(figure) : () => {};
    figure.after(side);
  }

  for (const figure of all(side.parentElement ?? document, ".figure", HTMLElement)) {
    one(figure, "[data-controls-here]", HTMLButtonElement).addEventListener("click", () => {
      bringTo(figure);
      one(figure, ".plot", HTMLElement).scrollIntoView();
      const controls = [figure, side].flatMap((part) => all(part, ".control :is([type=range], select)", HTMLElement));
      controls.find((control) => control.offsetParent)?.focus({ preventScroll: true });
    });
  }
  PHONE.addEventListener("change", () => document.querySelector(".is-full") || bringTo(first));
  bringTo(first);
}
