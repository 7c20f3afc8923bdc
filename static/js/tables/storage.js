/** Keeps the reader's table for as long as this tab is open, so that it follows them between lessons. */
/** @import {Settings} from "../core/types.js" */

/**
 * @typedef {object} OwnTable
 * @property {string} name
 * @property {string} key The secret under which a server may hold it.
 * @property {Uint8Array<ArrayBuffer> | null} bytes Null if the file was too large for the tab's storage.
 * @property {Record<string, string>} options How to read it.
 * @property {{name: string, kind: string}[]} columns
 * @property {Settings} chosen The features and the target that the reader has chosen, in whichever lesson.
 * @property {boolean} isSent
 */

const PLACE = "slopelab.record";
const FILE_PLACE = "slopelab.file";
// The tab's storage takes about five million characters.
const MOST_STORED_BYTES = 4_500_000;

/**
 * @param {Pick<OwnTable, "name" | "bytes" | "options" | "chosen">} parts
 * @returns {OwnTable}
 */
export function newTable(parts) {
  const key = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0"));
  return { ...parts, key: key.join(""), columns: [], isSent: false };
}

/** @returns {OwnTable | null} */
function storedRecord() {
  return JSON.parse(sessionStorage.getItem(PLACE) ?? "null");
}

/** @param {OwnTable | null} table */
export function storeTable(table) {
  try {
    const isNew = table?.key !== storedRecord()?.key;
    if (isNew) for (const place of [PLACE, FILE_PLACE]) sessionStorage.removeItem(place);
    if (!table) return;
    sessionStorage.setItem(PLACE, JSON.stringify({ ...table, bytes: null }));
    if (isNew && table.bytes && table.bytes.length <= MOST_STORED_BYTES) {
      sessionStorage.setItem(FILE_PLACE, Array.from(table.bytes, (byte) => String.fromCharCode(byte)).join(""));
    }
  } catch {
    // Storage is full or forbidden. The next lesson then asks for the file again.
  }
}

/** @returns {OwnTable | null} */
export function storedTable() {
  try {
    const [table, content] = [storedRecord(), sessionStorage.getItem(FILE_PLACE)];
    if (table && content) table.bytes = Uint8Array.from(content, (letter) => letter.charCodeAt(0));
    return table;
  } catch {
    return null;
  }
}
