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
 * The data of each server-sent event. EventSource would hide a refusal's message, and cannot send a file.
 * @param {Response} response
 */
async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const whole = (unread + chunk.value).split("\n\n");
    unread = whole.pop() ?? "";
    // Each event holds the whole result, so a browser that has fallen behind skips to the newest.
    if (whole.length) yield JSON.parse(whole[whole.length - 1].slice("data: ".length));
  }
}

/**
 * @param {Config} config
 * @returns {Source}
 */
export function serverSource(config) {
  return {
    async *ask(settings, visible, signal) {
      // A run is not started again just because another of its figures has come into view.
      const figures = config.streams ? config.figures : visible;
      const query = queryString({ ...settings, figures: figures.join(","), lang: config.language });
      const address = `${config.root}api/${config.lesson}${config.streams ? "/stream" : ""}?${query}`;
      const response = await accepted(await fetch(address, { signal }), config.words);
      if (config.streams) yield* events(response);
      else yield await response.json();
    },
  };
}
