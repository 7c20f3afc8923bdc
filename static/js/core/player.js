/** Runs the Play button of a slider. */
/** @import {Experiment} from "./experiment.js" */

const PLAY_SECONDS = 7;

/**
 * Plays a parameter through its stops. It pauses when the page or its slide goes out of view.
 * @param {HTMLButtonElement} button
 * @param {string} name
 * @param {() => number[]} stops
 * @param {Experiment} experiment
 */
export function bindPlayer(button, name, stops, experiment) {
  const { words, controls } = experiment.config;
  const { pace = 1 } = controls[name];
  let frame = 0;

  function pause() {
    if (frame) experiment.drag(false);
    cancelAnimationFrame(frame);
    frame = 0;
    button.textContent = words.play;
  }

  function play() {
    const last = stops().length - 1;
    const current = stops().indexOf(Number(experiment.settings[name]));
    const played = current < 0 || current === last ? 0 : (current / last) ** (1 / pace);
    const began = performance.now() - played * PLAY_SECONDS * 1000;
    button.textContent = words.pause;
    const advance = () => {
      const share = Math.min(1, (performance.now() - began) / (PLAY_SECONDS * 1000));
      const step = stops()[Math.round(share ** pace * (stops().length - 1))];
      experiment.drag(true);
      if (step !== experiment.settings[name]) experiment.set({ [name]: step });
      if (share < 1) frame = requestAnimationFrame(advance);
      else pause();
    };
    advance();
  }

  button.addEventListener("click", () => (frame ? pause() : play()));
  button.parentElement?.addEventListener("input", pause, { capture: true });
  document.addEventListener("visibilitychange", pause);
  document.addEventListener("slide-left", pause);
  new IntersectionObserver((entries) => {
    if (!entries.at(-1)?.isIntersecting) pause();
  }).observe(button.closest(".figure") ?? button);
}
