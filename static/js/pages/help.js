/** Shows what a term or a control means, when the pointer rests on it or the keyboard reaches it. */
import { make } from "../core/dom.js";

const MARGIN = 8;

export function bindHelp() {
  // A screen reader gets the same words from aria-description.
  const tip = document.body.appendChild(make("p", { className: "tooltip", hidden: true, ariaHidden: "true" }));
  /** @type {Element | null | undefined} */
  let subject = null;

  /** @param {Element | null} [element] */
  function show(element) {
    subject = element;
    tip.hidden = !element;
    if (!element) return;
    tip.textContent = element.getAttribute("aria-description") ?? "";
    tip.style.left = "0";
    const { left, top, bottom } = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = tip;
    tip.style.left = `${Math.max(MARGIN, Math.min(left, document.documentElement.clientWidth - width - MARGIN))}px`;
    tip.style.top = `${top > height + MARGIN ? top - height - MARGIN / 2 : bottom + MARGIN / 2}px`;
  }

  document.addEventListener("pointerover", ({ target }) => {
    show(target instanceof Element ? target.closest("[data-help]") : null);
  });
  document.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof Element)) return;
    const control = target.matches(":focus-visible") ? target.closest(".control") : null;
    show(target.closest("[data-help]") ?? control?.querySelector("[data-help]"));
  });
  for (const type of ["focusout", "input"]) document.addEventListener(type, () => show());
  document.addEventListener("keydown", ({ key }) => key === "Escape" && show());
  document.addEventListener("scroll", () => show(subject), { capture: true, passive: true });
}
