/** Connects the record of the reader's table to the lesson, and to the buttons and menus of its section. */
/** @import {Experiment} from "../core/experiment.js" */
/** @import {Server} from "../core/server.js" */
/** @import {Settings} from "../core/types.js" */
import { all, one, saveFile } from "../core/dom.js";
import { areSame } from "../core/settings.js";
import { revealFigure } from "../pages/presets.js";
import { bindIntake } from "./intake.js";
import { possibleIn, TableRecord } from "./record.js";
import { doubtsOf, naming, part, problemsOf, render } from "./view.js";

/**
 * @param {Settings} settings
 * @param {(name: string) => boolean} keeps
 */
function only(settings, keeps) {
  return Object.fromEntries(Object.entries(settings).filter(([name]) => keeps(name)));
}

/**
 * Keeps the lesson's settings true to the table in use, whether they come from a link, from Back or from a control.
 * @param {Experiment} experiment
 * @param {TableRecord} record
 */
function followRecord(experiment, record) {
  const { controls, defaults, upload } = experiment.config;
  const isColumn = (/** @type {string} */ name) => name !== "dataset" && upload.parameters.includes(name);

  function reconcile() {
    const { given } = experiment;
    if (given.dataset !== "upload") return;
    const table = record.current?.table;
    if (!table) {
      record.awaitTable(only(given, isColumn));
      experiment.replace(only(given, (name) => !upload.parameters.includes(name)));
      return;
    }
    const { chosen } = table;
    // A feature that has since been made the target is chosen afresh.
    const recalled = only(chosen, (name) => name in controls && (name === "target" || chosen[name] !== chosen.target));
    const settings = {
      ...only(given, (name) => !isColumn(name)),
      ...recalled,
      ...possibleIn(table, only(given, isColumn)),
    };
    if (!areSame(settings, given)) experiment.replace(settings);
  }

  experiment.addEventListener("settings", reconcile);
  experiment.addEventListener("result", () => {
    // Only a choice that the server has accepted goes on to the other lessons.
    if (!experiment.isAnswered || experiment.given.dataset !== "upload") return;
    record.choose({ ...record.current?.table.chosen, ...only(experiment.given, isColumn) });
  });
  reconcile();

  record.addEventListener("table", (event) => {
    const { isNew } = /** @type {CustomEvent} */ (event).detail;
    // Setting the dataset also resets whatever depended on the last table.
    if (isNew || experiment.given.dataset === "upload") {
      experiment.set({ dataset: record.current ? "upload" : defaults.dataset });
    }
  });
  // Back can bring this page out of the browser's cache as it was left, although the table has changed since.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    record.recall();
    reconcile();
  });
}

/**
 * @param {Experiment} experiment
 * @param {TableRecord} record
 */
function bindDownloads(experiment, record) {
  const { upload, words } = experiment.config;
  const buttons = all(document, "[data-download]", HTMLButtonElement);
  for (const button of buttons) {
    button.addEventListener("click", async () => {
      // After a preset the figures show other data, but the scaler and the split on screen still apply.
      const settings = only(experiment.settings, (name) => !upload.parameters.includes(name));
      const file = await record.download(`table/${button.dataset.download}`, settings);
      if (file) saveFile(file, button.dataset.name ?? "");
      else if (record.current?.problem) revealFigure("table");
    });
  }
  if (!buttons.length) return;
  const scalers = one(document, "[name=scaler]", HTMLSelectElement);
  const describe = () => {
    part("table-scaler").textContent = naming(words.download_scaler, scalers.selectedOptions[0]?.text ?? "");
    const hasGaps = record.current?.description?.report?.columns.some(({ missing }) => missing);
    part("table-whitened-gaps").hidden = !(hasGaps && scalers.value === "whiten");
  };
  experiment.addEventListener("settings", describe);
  record.addEventListener("change", describe);
}

/**
 * @param {Experiment} experiment
 * @param {Server} server
 */
export function bindOwnTable(experiment, server) {
  const record = new TableRecord(server);
  record.addEventListener("change", () => render(record));
  bindDownloads(experiment, record);
  record.recall();
  followRecord(experiment, record);

  const showDoubts = () => {
    part("figure-doubts").hidden = experiment.given.dataset !== "upload";
  };
  showDoubts();
  experiment.addEventListener("settings", showDoubts);

  const chooseFile = bindIntake(async (name, file) => {
    await record.take(name, file);
    const { current, candidate } = record;
    if (candidate) return;
    if (doubtsOf(current).length) revealFigure("figure-doubts");
    else if (current && problemsOf(current).length) revealFigure("table");
  }, experiment.config.words.pasted);
  // The reason why a file cannot be used is at the foot of the page, so the page scrolls there once for each file.
  let explained = record.candidate;
  record.addEventListener("change", () => {
    if (record.isReading || record.candidate === explained) return;
    explained = record.candidate;
    if (explained) revealFigure("own-table");
  });

  for (const [card, name] of /** @type {const} */ ([
    ["table", "current"],
    ["candidate", "candidate"],
  ])) {
    part(`${card}-options`).addEventListener("change", ({ target: menu }) => {
      const table = record[name]?.table;
      if (table && menu instanceof HTMLSelectElement)
        record.reread(table, { ...table.options, [menu.name]: menu.value });
    });
  }
  part("table-drop").addEventListener("click", () => record.remove());
  part("candidate-drop").addEventListener("click", () => record.dismiss());

  const datasets = one(document, "[name=dataset]", HTMLSelectElement);
  /** @param {Event} event */
  const askForFileFirst = (event) => {
    if (datasets.value !== "upload" || record.current) return;
    event.stopPropagation();
    datasets.value = String(experiment.settings.dataset);
    chooseFile();
  };
  datasets.parentElement?.addEventListener("change", askForFileFirst, { capture: true });
}
