/** The guided path: a question, the reader's prediction, and then the engine's answer. */
/** @import {Experiment} from "./experiment.js" */
/** @import {Settings} from "./types.js" */
import { all, make, one } from "./dom.js";

/**
 * @typedef {object} Step
 * @property {string} name
 * @property {string} figure
 * @property {Settings} settings
 * @property {Settings} change
 * @property {string} question
 * @property {string[]} options None for a challenge.
 * @property {number} right
 * @property {string} derivation
 */

/**
 * @param {Experiment} experiment
 * @param {Step[]} steps
 */
export function bindGuide(experiment, steps) {
  const { words } = experiment.config;
  const card = one(document, "#guide", HTMLElement);
  const part = (/** @type {string} */ name) => one(card, `#guide-${name}`, HTMLElement);
  let index = -1;
  /** @type {number | null} The option that the reader chose. */
  let predicted = null;
  let isAnswered = false;

  /** @param {number} wanted */
  function show(wanted) {
    [index, predicted, isAnswered] = [wanted, null, false];
    const step = steps[index];
    const isLast = index === steps.length - 1;
    experiment.guide = step.name;
    const title = step.options.length ? words.step_of : words.challenge;
    part("title").textContent = title.replace("{number}", String(index + 1)).replace("{count}", String(steps.length));
    part("question").textContent = step.question;
    part("feedback").replaceChildren();
    part("derivation").hidden = true;
    part("derivation").removeAttribute("open");
    one(part("derivation"), "p", HTMLElement).textContent = step.derivation;
    part("options").replaceChildren(
      ...step.options.map((option, choice) =>
        make("button", { type: "button", onclick: () => predict(choice) }, option),
      ),
    );
    part("back").hidden = index === 0;
    part("next").hidden = isLast;
    part("next").classList.remove("primary");
    for (const link of all(card, "#guide-onward", HTMLElement)) link.hidden = !isLast;
    card.hidden = false;
    document.getElementById(step.figure)?.before(card);
    card.scrollIntoView();
    part("title").focus({ preventScroll: true });
  }

  /** @param {number} wanted */
  function go(wanted) {
    show(wanted);
    experiment.replace(steps[index].settings);
  }

  /** @param {number} choice */
  function predict(choice) {
    const step = steps[index];
    if (isAnswered) return;
    predicted = choice;
    all(part("options"), "button", HTMLButtonElement).forEach((button, at) => {
      button.ariaPressed = String(at === choice);
    });
    part("feedback").textContent = words.computing;
    experiment.replace({ ...step.settings, ...step.change });
  }

  function leave() {
    experiment.guide = "";
    card.hidden = true;
    index = -1;
    experiment.dispatchEvent(new Event("result"));
  }

  experiment.addEventListener("result", () => {
    const [step, note] = [steps[index], experiment.result?.display[`guide:${steps[index]?.name}`]];
    if (!note || (step.options.length && (predicted === null || isAnswered))) return;
    const isRight = step.options.length ? predicted === step.right : Boolean(note.labels.solved);
    const outcome = note.labels.outcome ?? (step.options.length ? (isRight ? words.right : words.wrong) : "");
    part("feedback").replaceChildren(make("b", { className: isRight ? "right" : "wrong" }, outcome), " ", note.caption);
    if (!step.options.length) return;
    isAnswered = true;
    all(part("options"), "button", HTMLButtonElement).forEach((button, at) => {
      button.ariaDisabled = "true";
      if (at === step.right) button.prepend("✓ ");
    });
    part("derivation").hidden = !step.derivation;
    part("next").classList.add("primary");
  });

  part("back").addEventListener("click", () => go(index - 1));
  part("next").addEventListener("click", () => go(index + 1));
  const start = one(document, "#guide-start", HTMLElement);
  part("leave").addEventListener("click", () => {
    leave();
    start.focus({ preventScroll: true });
  });
  for (const preset of all(document, "[data-preset]", HTMLElement)) preset.addEventListener("click", leave);
  start.addEventListener("click", (event) => {
    event.preventDefault();
    go(0);
  });
  const opened = steps.findIndex((step) => step.name === experiment.guide);
  if (opened >= 0) show(opened);
}
