/** Keeps the reader's table for as long as this tab is open, so that it follows them between lessons. */

/**
 * @typedef {object} OwnTable
 * @property {string} name
 * @property {string} key The secret under which a server may hold it.
 * @property {Blob | null} file Null if it was too large for the tab's storage.
 * @property {Record<string, string>} options How to read it.
 * @property {boolean} isSent
 */

const PLACE = "slopelab.table";
const FILE_PLACE = "slopelab.file";
// The tab's storage takes about five million characters.
const MOST_STORED_BYTES = 4_500_000;

/**
 * @param {string} name
 * @param {Blob} file
 * @param {Record<string, string>} options
 * @returns {OwnTable}
 */
export function newTable(name, file, options) {
  const key = [...crypto.getRandomValues(new Uint8Array(24))].map((byte) => byte.toString(16).padStart(2, "0"));
  return { name, key: key.join(""), file, options, isSent: false };
}

/** @param {OwnTable | null} table */
export async function storeTable(table) {
  const fits = table?.file && table.file.size <= MOST_STORED_BYTES;
  const bytes = fits ? new Uint8Array((await table.file?.arrayBuffer()) ?? []) : null;
  const content = bytes && Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  try {
    for (const place of [PLACE, FILE_PLACE]) sessionStorage.removeItem(place);
    if (!table) return;
    sessionStorage.setItem(PLACE, JSON.stringify({ ...table, file: null }));
    if (content) sessionStorage.setItem(FILE_PLACE, content);
  } catch {
    // Storage is full or forbidden. The next lesson then asks for the file again.
  }
}

/** @returns {OwnTable | null} */
export function storedTable() {
  try {
    const table = JSON.parse(sessionStorage.getItem(PLACE) ?? "null");
    const content = table && sessionStorage.getItem(FILE_PLACE);
    if (content) table.file = new Blob([Uint8Array.from(content, (letter) => String(letter).charCodeAt(0))]);
    return table;
  } catch {
    return null;
  }
}
