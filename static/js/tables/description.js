/** Shows how a table was read, and its report. The user's text is always set as text, never as markup. */
/** @import {TableDescription} from "api" */
import { make, makeTable, one } from "../core/dom.js";

/** @param {string} name */
export function part(name) {
  return one(document, `#table-${name}`, HTMLElement);
}

/** @param {string[]} problems */
export function showProblems(problems) {
  part("problems").replaceChildren(...problems.map((problem) => make("p", { className: "problem" }, problem)));
}

/** @param {TableDescription} description */
export function problemsOf({ problem, columns }) {
  const ofColumns = columns.flatMap((column) =>
    column.problem && !problem?.includes(column.problem) ? [column.problem] : [],
  );
  return [...(problem ? [problem] : []), ...ofColumns.slice(0, 8)];
}

/**
 * @param {string} name
 * @param {TableDescription} description
 */
export function showDescription(name, description) {
  const { display, notes, report, sheets, sheet } = description;
  const title = `${name}: ${display.summary}`;
  showProblems(problemsOf(description));
  part("summary").textContent = part("link").textContent = title;
  part("preview").replaceChildren(makeTable(display.preview, title));
  part("notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
  part("reading").hidden = part("link").hidden = false;

  const sheetMenu = one(part("options"), "[name=sheet]", HTMLSelectElement);
  sheetMenu.replaceChildren(...sheets.map((each) => new Option(each, each, false, each === sheet)));
  if (sheetMenu.parentElement) sheetMenu.parentElement.hidden = sheets.length < 2;

  part("report").hidden = !report;
  part("columns").replaceChildren(makeTable(display.columns, display.columns[0]?.[0] ?? ""));
  part("scalers").replaceChildren(makeTable(display.scalers, display.basis));
  part("basis").textContent = display.basis;
  part("recommendation").textContent = report?.recommendation ?? "";
}

export function hideDescription() {
  for (const name of ["reading", "report", "link"]) part(name).hidden = true;
}
