/** Packs text as gzip in base64, which is how an offline file stores its large parts. See app/share/offline.py. */
import { make, one } from "../core/dom.js";

/** @param {string} text */
export async function pack(text) {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/** @param {string} packed */
export function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"))).text();
}

export async function loadPlotly() {
  document.head.append(make("script", {}, await unpack(one(document, "#plotly", HTMLElement).textContent ?? "")));
}
