/** Sends requests to the app's API, and turns its failures into errors that the page can explain. */
/** @import {Config, Settings, Source} from "./types.js" */
/** @import {OwnTable} from "../tables/storage.js" */
import { queryString } from "./settings.js";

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

/** The server is there, but its queue is full. */
export class Busy extends Error {
  /** @param {number} seconds */
  constructor(seconds) {
    super();
    this.seconds = seconds;
  }
}

/**
 * What to tell the reader about a failed request.
 * @param {unknown} error
 * @param {Record<string, string>} words
 */
export function explain(error, words) {
  if (error instanceof Refused) return error.message;
  return error instanceof Busy ? words.busy : words.offline;
}

/**
 * Throws unless the response is a success.
 * @param {Response} response
 * @param {Record<string, string>} words
 */
async function accepted(response, words) {
  if (response.ok) return response;
  if (response.headers.has("Retry-After")) throw new Busy(Number(response.headers.get("Retry-After")) || 1);
  // A status above 500 comes from a proxy that cannot reach the server.
  if (response.status > 500) throw new Error(response.statusText);
  /** @type {import("api").Problems | null} */
  const problems = await response.json().catch(() => null);
  throw new Refused(problems?.detail.map((problem) => problem.display).join(" ") ?? words.failed, problems?.remedy);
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

/** The app's API, with the reader's own table where a request needs it. */
export class Server {
  /** @type {OwnTable | null} */
  table = null;

  /** @param {Config} config */
  constructor(config) {
    this.config = config;
  }

  /**
   * @param {string} route The part of the path after api/.
   * @param {Settings} settings
   * @param {{signal?: AbortSignal, table?: OwnTable | null}} [options]
   */
  async request(route, settings, { signal, table = settings.dataset === "upload" ? this.table : null } = {}) {
    const { root, language, words } = this.config;
    const address = `${root}api/${route}?${queryString({ ...settings, ...table?.options, lang: language })}`;
    if (!table) return accepted(await fetch(address, { signal }), words);
    const headers = { "X-Table-Key": table.key };
    if (table.isSent || !table.file) {
      const response = await fetch(address, { signal, headers });
      // A 409 means that this server process has not seen the table or has forgotten it, so the file is sent again.
      if (response.status !== 409 || !table.file) return accepted(response, words);
    }
    // The upload is not cancelled with the request, because the next request needs the file to have arrived.
    const response = await fetch(address, { ...posting(table.file), headers });
    table.isSent = true;
    if (signal?.aborted) await response.body?.cancel();
    signal?.throwIfAborted();
    return accepted(response, words);
  }

  /**
   * @param {string} route The part of the path after api/.
   * @param {Blob} file
   * @param {AbortSignal} signal
   */
  async send(route, file, signal) {
    const { root, language, words } = this.config;
    return accepted(await fetch(`${root}api/${route}?lang=${language}`, { ...posting(file), signal }), words);
  }

  /** @type {Source["ask"]} */
  async *ask(settings, visible, signal) {
    const { lesson, streams, figures } = this.config;
    // A run is not started again just because another of its figures has come into view.
    const wanted = { ...settings, figures: (streams ? figures : visible).join(",") };
    const response = await this.request(streams ? `${lesson}/stream` : lesson, wanted, { signal });
    if (streams) yield* events(response, signal);
    else yield await response.json();
  }
}
