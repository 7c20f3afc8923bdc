/** Keeps a figure hidden behind the lecturer's question, until a click or the clicker reveals it. */
/** @import {Experiment} from "../core/experiment.js" */
import { one } from "../core/dom.js";

const FORWARD_KEYS = ["PageDown", "ArrowRight", "ArrowDown", " "];

/** @param {Experiment} experiment */
export function bindQuestion(experiment) {
  const main = one(document, "main", HTMLElement);
  const button = one(main, "#reveal", HTMLButtonElement);
  const listening = new AbortController();
  const { signal } = listening;

  function reveal() {
    listening.abort();
    main.classList.remove("is-concealed");
    button.remove();
    // A race has run unseen, so it starts again.
    if (experiment.feeds[0].job.streams) experiment.refresh();
    parent.focus();
  }

  /** @param {EventTarget | null} target */
  const isControl = (target) => target instanceof Element && target.closest(".own-controls, .figure-tools") !== null;
  main.addEventListener("click", ({ target }) => isControl(target) || reveal(), { signal });
  addEventListener(
    "keydown",
    (event) => {
      // A focused control keeps its arrow keys, but PageDown always comes from the clicker.
      if (!FORWARD_KEYS.includes(event.key) || (isControl(event.target) && event.key !== "PageDown")) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      reveal();
    },
    { capture: true, signal },
  );
  // A clicker's keys go to whatever has the focus. reveal.js says when this slide is shown, so the frame can take it.
  addEventListener("message", ({ data }) => data === "slide:start" && window.focus(), { signal });
  document.addEventListener("slide-left", () => document.hasFocus() && parent.focus(), { signal });
}
