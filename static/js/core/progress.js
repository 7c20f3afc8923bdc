/** Shows how far a streamed run has got. */
/** @import {Experiment} from "./experiment.js" */
import { all, one } from "./dom.js";

/**
 * Binds the progress bar and its button, which stops the run or starts it again.
 * @param {Experiment} experiment
 */
export function bindProgress(experiment) {
  const { words } = experiment.config;
  for (const element of all(document, ".progress", HTMLElement)) {
    const [bar, button] = [one(element, "progress", HTMLProgressElement), one(element, "button", HTMLButtonElement)];
    button.addEventListener("click", () => (experiment.isWorking ? experiment.stop() : experiment.refresh()));
    experiment.addEventListener("status", () => {
      bar.value = experiment.result?.progress ?? 0;
      button.textContent = experiment.isWorking ? words.stop : words.again;
    });
    document.addEventListener("slide-left", () => experiment.stop());
  }
}
