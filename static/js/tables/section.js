/** Connects the reader's own table to the lesson. */
/** @import {TableDescription} from "api" */
/** @import {Experiment} from "../core/experiment.js" */
/** @import {Server} from "../core/server.js" */
/** @import {Config, Settings} from "../core/types.js" */
/** @import {OwnTable} from "./storage.js" */
import { all, one, saveFile } from "../core/dom.js";
import { explain } from "../core/server.js";
import { revealFigure } from "../pages/presets.js";
import { hideDescription, part, problemsOf, showDescription, showProblems } from "./description.js";
import { bindIntake } from "./intake.js";
import { newTable, storedTable, storeTable } from "./storage.js";

/**
 * Picks up this tab's table. If the link needs one and there is none, the lesson opens on its usual data.
 * @param {Config} config
 * @param {Server} server
 * @returns {Settings} The link's settings that have to wait for the file.
 */
export function recallTable(config, server) {
  server.table = storedTable();
  if (server.table || config.given.dataset !== "upload") return {};
  const awaited = Object.entries(config.given).filter(([name]) => config.upload.parameters.includes(name));
  for (const [name] of awaited) delete config.given[name];
  return Object.fromEntries(awaited);
}

/**
 * @param {Experiment} experiment
 * @param {Server} server
 * @param {Settings} awaited
 */
export function bindOwnTable(experiment, server, awaited) {
  const { words, upload } = experiment.config;
  const menus = all(part("options"), "select", HTMLSelectElement);
  /** @type {OwnTable | null} The table whose description is on screen. It may be unusable. */
  let shown = server.table;
  let reportedTarget = "";

  /**
   * @param {OwnTable} table
   * @param {Settings} [settings]
   * @returns {Promise<TableDescription | null>}
   */
  async function describe(table, settings = {}) {
    shown = table;
    part("options").hidden = !table.file;
    for (const menu of menus) menu.value = table.options[menu.name] ?? menu.options[0]?.value;
    try {
      /** @type {TableDescription} */
      const description = await (await server.request("table", settings, { table })).json();
      if (shown !== table) return null;
      showDescription(table.name, description);
      reportedTarget = String(settings.target ?? description.suggested?.target);
      return description;
    } catch (error) {
      if (shown !== table) return null;
      hideDescription();
      showProblems([explain(error, words)]);
      return null;
    }
  }

  /**
   * The figure on screen changes only once the new table has proved usable.
   * @param {string} name
   * @param {Blob} file
   * @param {Record<string, string>} [options]
   */
  async function take(name, file, options = {}) {
    if (file.size > upload.mostBytes) {
      showProblems([upload.tooLarge]);
      revealFigure("own-table");
      return;
    }
    part("link").hidden = false;
    part("link").textContent = words.reading;
    // The bytes are copied, because a browser can no longer read a chosen file once it has changed on disk.
    const table = newTable(name, new Blob([await file.arrayBuffer()]), options);
    const description = await describe(table);
    if (!description || problemsOf(description).length) revealFigure("own-table");
    if (!description?.suggested) return;
    server.table = table;
    storeTable(table);
    const names = description.columns.map((column) => column.name);
    const kept = Object.entries(awaited).filter(([, value]) => names.includes(String(value)));
    experiment.set({ dataset: "upload" });
    experiment.set(Object.fromEntries(kept));
  }

  const choose = bindIntake(take, words.pasted);
  part("options").addEventListener("change", () => {
    const options = Object.fromEntries(menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]));
    if (shown?.file) take(shown.name, shown.file, options);
  });

  const datasets = one(document, "[name=dataset]", HTMLSelectElement);
  /** @param {Event} event */
  const askForFileFirst = (event) => {
    if (datasets.value !== "upload" || server.table) return;
    event.stopPropagation();
    datasets.value = String(experiment.settings.dataset);
    choose();
  };
  datasets.parentElement?.addEventListener("change", askForFileFirst, { capture: true });

  experiment.addEventListener("result", () => {
    const { dataset, target } = experiment.result?.settings ?? {};
    if (dataset !== "upload" || !target || target === reportedTarget || !shown || shown !== server.table) return;
    reportedTarget = String(target);
    describe(shown, { target });
  });

  for (const button of all(document, "[data-download]", HTMLButtonElement)) {
    button.addEventListener("click", async () => {
      const settings = experiment.settings.dataset === "upload" ? experiment.settings : {};
      try {
        const response = await server.request(`table/${button.dataset.download}`, settings, { table: shown });
        saveFile(await response.blob(), button.dataset.name ?? "");
      } catch (error) {
        showProblems([explain(error, words)]);
      }
    });
  }

  one(document, "#forget-table", HTMLButtonElement).addEventListener("click", () => {
    server.table = shown = null;
    storeTable(null);
    hideDescription();
    showProblems([]);
    part("options").hidden = true;
    if (experiment.settings.dataset === "upload") experiment.set({ dataset: experiment.config.defaults.dataset });
  });

  if (shown) describe(shown);
  if (awaited.dataset) {
    showProblems([words.no_table]);
    part("link").textContent = words.no_table;
    part("link").hidden = false;
  }
}
