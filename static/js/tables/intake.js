/** Takes in a table that is chosen as a file, dropped anywhere on the page, or pasted. */
import { all, one } from "../core/dom.js";

/**
 * @param {(name: string, file: Blob) => void} take
 * @param {string} pastedName
 * @returns {() => void} Opens the file chooser.
 */
export function bindIntake(take, pastedName) {
  const chooser = one(document, "#own-table [type=file]", HTMLInputElement);
  const choose = () => chooser.click();
  for (const button of all(document, "[data-choose-table]", HTMLButtonElement))
    button.addEventListener("click", choose);
  chooser.addEventListener("change", () => {
    const [file] = chooser.files ?? [];
    if (file) take(file.name, file);
    chooser.value = "";
  });

  /** @param {boolean} isOver */
  const highlight = (isOver) => document.documentElement.classList.toggle("is-drop-target", isOver);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    const [file] = event.dataTransfer?.files ?? [];
    if (!file) return;
    event.preventDefault();
    take(file.name, file);
  });

  const area = one(document, "#own-table textarea", HTMLTextAreaElement);
  addEventListener("paste", (event) => {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const isMeant =
      event.target === area || (!(event.target instanceof HTMLInputElement) && text.trim().includes("\n"));
    if (!isMeant) return;
    event.preventDefault();
    take(pastedName, new Blob([text]));
  });
  area.addEventListener("change", () => {
    if (area.value.trim()) take(pastedName, new Blob([area.value]));
    area.value = "";
  });
  return choose;
}
