/** Applies a preset when its link is clicked, and highlights the preset that matches the settings. */
/** @import {Address} from "./address.js" */
/** @import {Settings} from "../core/types.js" */
import { all } from "../core/dom.js";
import { PHONE } from "./room.js";

/** @param {string} name */
export function revealFigure(name) {
  const figure = document.getElementById(name);
  const { top = 0 } = figure?.getBoundingClientRect() ?? {};
  const behavior = matchMedia("(prefers-reduced-motion: reduce)").matches ? "instant" : "smooth";
  if (top < 0 || top > innerHeight / 2) figure?.scrollIntoView({ behavior });
}

/**
 * Presets are plain links. With scripts running they change the figure in place.
 * @param {Address} address
 */
export function bindPresets(address) {
  const { experiment } = address;
  for (const link of all(document, "[data-preset]", HTMLAnchorElement)) {
    /** @type {Settings} */
    const preset = JSON.parse(link.dataset.preset ?? "");
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      address.visit(preset);
      // A figure beside the link shows the new settings where it is. On a phone that figure is above the link.
      if (link.dataset.shows) revealFigure(link.dataset.shows);
      else if (PHONE.matches) revealFigure(link.closest(".side")?.previousElementSibling?.id ?? "");
    });
    const mark = () => {
      const { given, config } = experiment;
      const names = Object.keys({ ...given, ...preset }).filter((name) => !config.controls[name].isLocal);
      const isSame = names.every((name) => experiment.settings[name] === (preset[name] ?? config.defaults[name]));
      link.ariaCurrent = isSame ? "true" : null;
    };
    mark();
    experiment.addEventListener("settings", mark);
  }
}
