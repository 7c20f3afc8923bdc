/** The editor for the settings in which one run differs from the first. */
/** @import {Experiment} from "./experiment.js" */
import { make, one } from "./dom.js";

/**
 * Shows a row for each changed setting, and a menu that adds another.
 * @param {HTMLElement} element
 * @param {string} name
 * @param {Experiment} experiment
 */
export function bindChanges(element, name, experiment) {
  const { controls, words, defaults } = experiment.config;
  const { changeable = {}, shortFor = {} } = controls[name];
  const [rows, adder] = [one(element, ".rows", HTMLElement), one(element, ":scope > select", HTMLSelectElement)];
  /** @type {Map<string, HTMLSelectElement | HTMLInputElement>} */
  const fields = new Map();

  /** @returns {Record<string, string>} */
  function changes() {
    const items = String(experiment.settings[name]).split(",");
    const pairs = items.map((item) => (item.includes(":") ? item.split(":") : [shortFor[item], item]));
    return Object.fromEntries(pairs.filter(([setting]) => setting in changeable));
  }

  /** @param {Record<string, string>} changed */
  function write(changed) {
    // A comma would end the item. In a list of widths a hyphen means the same.
    const items = Object.entries(changed).map(([setting, value]) => `${setting}:${value.trim().replaceAll(",", "-")}`);
    experiment.set({ [name]: items.join(",") || defaults[name] });
  }

  /** @param {string} setting */
  function rowOf(setting) {
    const [options, { label }] = [changeable[setting], controls[setting]];
    const field = document.createElement(options ? "select" : "input");
    if (options) field.append(...Object.entries(options).map(([value, text]) => new Option(text, value)));
    else Object.assign(field, { type: "text", spellcheck: false, autocomplete: "off" });
    field.addEventListener("change", () => write({ ...changes(), [setting]: field.value }));
    fields.set(setting, field);
    const remove = make("button", { type: "button", ariaLabel: `${words.remove}: ${label}` }, "×");
    remove.addEventListener("click", () => {
      write(Object.fromEntries(Object.entries(changes()).filter(([other]) => other !== setting)));
      adder.focus();
    });
    return make("div", {}, make("label", {}, make("span", {}, label), field), remove);
  }

  adder.addEventListener("change", () => {
    // A new row starts from the first run's value. One that is worked out by the server has only its slider's stops.
    const setting = adder.value;
    const first = experiment.settings[setting] ?? experiment.states[setting]?.value ?? controls[setting].stops?.at(-2);
    write({ ...changes(), [setting]: String(first ?? `${experiment.settings.width}-${experiment.settings.width}`) });
    fields.get(setting)?.focus();
  });

  return () => {
    const changed = changes();
    const names = Object.keys(changed);
    if (!adder.length || names.join() !== [...fields.keys()].join()) {
      fields.clear();
      rows.replaceChildren(...names.map(rowOf));
      const others = Object.keys(changeable).filter((setting) => !(setting in changed));
      const prompt = new Option(names.length ? words.add_change : words.add_run, "");
      adder.replaceChildren(prompt, ...others.map((setting) => new Option(controls[setting].label, setting)));
    }
    for (const [setting, field] of fields) {
      // A value that is being typed is left alone, until it is taken back.
      if (field.dataset.shown !== changed[setting]) field.value = field.dataset.shown = changed[setting];
    }
  };
}
