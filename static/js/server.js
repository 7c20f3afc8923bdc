/** @import {Config, Source} from "./types.js" */
import { queryString } from "./dom.js";

/** The server understood and said no. Asking again would not help. */
export class Refused extends Error {}

/** The server is there, but its queue is full. */
export class Busy extends Error {
  /** @param {number} seconds */
  constructor(seconds) {
    super();
    this.seconds = seconds;
  }
}

/**
 * Throws unless the response is a success.
 * @param {Response} response
 * @param {Record<string, string>} words
 */
export async function accepted(response, words) {
  if (response.ok) return response;
  if (response.headers.has("Retry-After")) throw new Busy(Number(response.headers.get("Retry-After")) || 1);
  // These come from a proxy whose server has gone.
  if (response.status > 500) throw new Error(response.statusText);
  /** @type {import("api").Problems | null} */
  const problems = await response.json().catch(() => null);
  throw new Refused(problems?.detail.map((problem) => problem.msg).join(" ") ?? words.failed);
}

/**
 * @param {Config} config
 * @returns {Source}
 */
export function serverSource(config) {
  return {
    async *ask(settings, figures, signal) {
      const query = queryString({ ...settings, figures: figures.join(","), lang: config.language });
      const response = await fetch(`${config.root}api/${config.lesson}?${query}`, { signal });
      yield await (await accepted(response, config.words)).json();
    },
  };
}
