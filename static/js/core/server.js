/** Sends requests to the app's API, waits while it is busy, and turns its failures into errors to explain. */
/** @import {Config, Settings, Source} from "./types.js" */
/** @import {OwnTable} from "../tables/storage.js" */
import { queryString } from "./settings.js";

export const KEY_HEADER = "X-Table-Key";
const BUSY_STATUSES = [429, 503];
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 3000;
// After this long without an answer, the reader is told that the request is waiting.
const SILENCE_MS = 2000;

/** The server understood and said no. Asking again would not help. */
export class Refused extends Error {
  /**
   * @param {string} message
   * @param {import("api").Remedy | null} [remedy] Smaller settings that the server would accept.
   */
  constructor(message, remedy = null) {
    super(message);
    this.remedy = remedy;
  }
}

/**
 * What to tell the reader about a failed request.
 * @param {unknown} error
 * @param {Record<string, string>} words
 */
export function explain(error, words) {
  return error instanceof Refused ? error.message : words.unreachable;
}

/**
 * Waits before another try, for longer after each failure.
 * @param {number} failures How many tries failed before the last one.
 * @param {string | null} [retryAfter] The header of that name, which holds seconds or a date.
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function pause(failures, retryAfter, signal) {
  const askedMs = 1000 * Number(retryAfter) || Date.parse(retryAfter ?? "") - Date.now() || 0;
  const leastMs = Math.max(askedMs, Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS));
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason));
    // Without the random part, every browser in a lecture hall would try again at the same instant.
    setTimeout(resolve, leastMs * (1 + Math.random() / 2));
  });
}

/**
 * Throws unless the response is a success.
 * @param {Response} response
 * @param {Record<string, string>} words
 */
async function accepted(response, words) {
  if (response.ok) return response;
  // A status above 500 comes from a proxy that cannot reach the server.
  if (response.status > 500) throw new Error(response.statusText);
  /** @type {import("api").Problems | null} */
  const problems = await response.json().catch(() => null);
  if (Array.isArray(problems?.detail)) {
    throw new Refused(problems.detail.map((problem) => problem.display).join(" "), problems.remedy);
  }
  // A proxy has limits of its own, and its refusals hold no words for the reader.
  throw new Refused({ 408: words.too_slow, 413: words.too_large }[response.status] ?? words.failed);
}

/**
 * Yields the data of server-sent events. EventSource would hide a refusal's message, and cannot send a file.
 * @param {Response} response
 * @param {AbortSignal} signal
 */
async function* events(response, signal) {
  const reader = response.body?.pipeThrough(new TextDecoderStream(), { signal }).getReader();
  let unread = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const whole = (unread + chunk.value).split("\n\n");
    unread = whole.pop() ?? "";
    // Each event holds the whole result, so a browser that has fallen behind skips to the newest.
    if (whole.length) yield JSON.parse(whole[whole.length - 1].slice("data: ".length));
  }
}

/** @param {Blob} file */
function posting(file) {
  const body = new FormData();
  body.set("file", file, "file");
  return { method: "POST", body };
}

/** The app's API, with the reader's own table where a request needs it. It fires "waiting" when that changes. */
export class Server extends EventTarget {
  /** @type {OwnTable | null} The table in use. */
  table = null;
  /** What to tell the reader while any request is held up. It is empty otherwise. */
  waiting = "";
  /** @type {Map<symbol, string>} */
  #heldUp = new Map();
  /** @type {Promise<unknown>} It settles when every table that was sent has arrived or failed. */
  #uploads = Promise.resolve();

  /** @param {Config} config */
  constructor(config) {
    super();
    this.config = config;
  }

  /**
   * The static site answers in the browser instead.
   * @param {string} address
   * @param {RequestInit} request
   */
  fetch(address, request) {
    return fetch(address, request);
  }

  /**
   * @param {string} route The part of the path after api/.
   * @param {Settings} settings
   * @param {{signal?: AbortSignal, table?: OwnTable | null}} [options]
   */
  request(route, settings, { signal, table = settings.dataset === "upload" ? this.table : null } = {}) {
    const address = this.#address(route, { ...settings, ...table?.options });
    return this.#persist(
      () => (table ? this.#fetchWith(table, address, signal) : this.fetch(address, { signal })),
      signal,
    );
  }

  /**
   * @param {string} route The part of the path after api/.
   * @param {Blob} file
   * @param {AbortSignal} signal
   */
  send(route, file, signal) {
    return this.#persist(() => this.fetch(this.#address(route), { ...posting(file), signal }), signal);
  }

  /**
   * Takes a table off the server, and makes sure that no request sends it there again.
   * @param {OwnTable} table
   */
  async forget(table) {
    table.bytes = null;
    await this.#uploads;
    // With keepalive, the request goes through even if the reader leaves the page at once.
    const request = { method: "DELETE", headers: { [KEY_HEADER]: table.key }, keepalive: true };
    // If this fails, the server still drops the table when its time is up.
    await this.#persist(() => this.fetch(this.#address("table"), request)).catch(() => {});
  }

  /** @type {Source["ask"]} */
  async *ask(settings, figures, signal) {
    const { lesson, jobs } = this.config;
    const streams = jobs.some((job) => job.streams && job.figures.includes(figures[0]));
    const wanted = { ...settings, figures: figures.join(",") };
    const response = await this.request(streams ? `${lesson}/stream` : lesson, wanted, { signal });
    if (streams) yield* events(response, signal);
    else yield await response.json();
  }

  /**
   * @param {string} route
   * @param {Settings} [settings]
   */
  #address(route, settings) {
    return `${this.config.root}api/${route}?${queryString({ ...settings, lang: this.config.language })}`;
  }

  /**
   * @param {OwnTable} table
   * @param {string} address
   * @param {AbortSignal} [signal]
   */
  async #fetchWith(table, address, signal) {
    const headers = { [KEY_HEADER]: table.key };
    if (table.isSent || !table.bytes) {
      const response = await this.fetch(address, { signal, headers });
      // A 409 means that this server process has not seen the table or has forgotten it, so the file is sent again.
      if (response.status !== 409 || !table.bytes) return response;
    }
    // The upload is not cancelled with the request, because the next request needs the file to have arrived.
    const upload = this.fetch(address, { ...posting(new Blob([table.bytes])), headers });
    this.#uploads = Promise.allSettled([this.#uploads, upload]).then(() => {});
    const response = await upload;
    table.isSent ||= response.ok;
    if (signal?.aborted) await response.body?.cancel();
    signal?.throwIfAborted();
    return response;
  }

  /**
   * Every request goes through here. It is tried again for as long as the server is busy.
   * @param {() => Promise<Response>} attempt
   * @param {AbortSignal} [signal]
   */
  async #persist(attempt, signal) {
    const { words } = this.config;
    const request = Symbol();
    const silence = setTimeout(() => this.#setWaiting(request, words.queued), SILENCE_MS);
    try {
      for (let failures = 0; ; failures++) {
        const response = await attempt();
        if (!BUSY_STATUSES.includes(response.status)) return await accepted(response, words);
        clearTimeout(silence);
        this.#setWaiting(request, words.busy);
        await pause(failures, response.headers.get("Retry-After"), signal);
      }
    } finally {
      clearTimeout(silence);
      this.#setWaiting(request, "");
    }
  }

  /**
   * @param {symbol} request
   * @param {string} message
   */
  #setWaiting(request, message) {
    if (message) this.#heldUp.set(request, message);
    else this.#heldUp.delete(request);
    const [first = ""] = this.#heldUp.values();
    if (first === this.waiting) return;
    this.waiting = first;
    this.dispatchEvent(new Event("waiting"));
  }
}
