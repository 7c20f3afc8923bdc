/** Keeps the address bar, and the links that depend on it, in step with the experiment. */
/** @import {Experiment} from "./experiment.js" */
/** @import {Settings} from "./types.js" */
import { all, queryString } from "./dom.js";

// The address waits for a pause: changing it is slow, and Safari allows only 100 changes in ten seconds.
const ADDRESS_DELAY_MS = 200;

/**
 * A link that spells out every setting, so that no later change of default alters it.
 * @param {Experiment} experiment
 * @param {string} [path] From the app's root.
 * @param {Settings} [extra]
 */
export function fullLink(experiment, path = experiment.config.lesson, extra = {}) {
  const { root, keptLanguage } = experiment.config;
  const query = queryString({ ...experiment.settings, ...(keptLanguage ? { lang: keptLanguage } : {}), ...extra });
  return new URL(`${root}${path}?${query}`, location.href).href;
}

/** @param {Experiment} experiment */
export function keepAddress(experiment) {
  let timer = 0;
  const write = () => {
    // Refused settings stay out of the address, so that a reload opens the last picture.
    if (experiment.problem) return;
    /** @type {Settings} */
    const guide = experiment.guide ? { guide: experiment.guide } : {};
    history.replaceState(null, "", fullLink(experiment, undefined, guide) + location.hash);
    for (const link of all(document, "[data-language]", HTMLAnchorElement)) {
      link.href = fullLink(experiment, undefined, { ...guide, lang: link.dataset.language ?? "" });
    }
    const onward = fullLink(experiment, `${experiment.config.lesson}/next`);
    for (const link of all(document, "#onward", HTMLAnchorElement)) link.href = onward;
    for (const link of all(document, "[data-lesson]", HTMLAnchorElement)) {
      const address = new URL(link.href);
      if (experiment.settings.dataset === "upload") address.searchParams.set("dataset", "upload");
      else address.searchParams.delete("dataset");
      link.href = address.href;
    }
  };
  let awaited = "";
  experiment.addEventListener("result", () => {
    const link = fullLink(experiment, undefined, { guide: experiment.guide });
    if (link === awaited) return;
    awaited = link;
    clearTimeout(timer);
    timer = setTimeout(write, ADDRESS_DELAY_MS);
  });
}
