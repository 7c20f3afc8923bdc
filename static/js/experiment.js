/** @import {Config, ControlState, Result, Settings, Source} from "./types.js" */
import { Busy, explain, Refused } from "./server.js";

// A request that has run this long is given up for a newer one, rather than waited for.
const PATIENCE_MS = 500;
const LONGEST_RETRY_MS = 3000;

/**
 * The settings and their result. At most one request is in flight, and the last settings always win.
 *
 * Events: "settings" when they change, "result" when there is something new to draw, and "status".
 */
export class Experiment extends EventTarget {
  /** @type {Result | null} */
  result = null;
  /** What to tell the reader about the last request, if it failed. */
  problem = "";
  isDragging = false;
  isWorking = false;

  /** @type {Set<string>} */
  #visible = new Set();
  #isOutdated = true;
  #isAsking = false;
  #request = new AbortController();
  /** @type {string[]} The figures of the latest request. */
  #asked = [];
  #askedAt = 0;
  #impatience = 0;
  /** @type {Settings} */
  #resolved;

  /**
   * @param {Config} config
   * @param {Source} source
   */
  constructor(config, source) {
    super();
    this.config = config;
    this.source = source;
    /** What the reader has set. Every other parameter follows from these. */
    this.given = { ...config.given };
    /** @type {Record<string, ControlState>} */
    this.states = config.states;
    /** The step of the guided path that is open, if any. */
    this.guide = config.guide ?? "";
    this.#resolved = config.settings;
  }

  /** Every parameter, spelled out. */
  get settings() {
    return { ...this.#resolved, ...this.given };
  }

  /** @param {Settings} changes */
  set(changes) {
    const { controls } = this.config;
    for (const name of Object.keys(changes)) {
      for (const reset of controls[name].resets) delete this.given[reset];
    }
    Object.assign(this.given, changes);
    this.#emit("settings");
    if (Object.keys(changes).every((name) => controls[name].isLocal)) this.#emit("result");
    else this.refresh();
  }

  /**
   * Starts again from the defaults and these settings.
   * @param {Settings} settings
   */
  replace(settings) {
    this.given = { ...settings };
    this.#resolved = { ...this.#resolved, ...this.config.defaults };
    this.#emit("settings");
    this.refresh();
  }

  /** @param {boolean} isDragging */
  drag(isDragging) {
    if (this.isDragging === isDragging) return;
    this.isDragging = isDragging;
    if (!isDragging) this.#emit("result");
  }

  /**
   * Only the figures in view are computed.
   * @param {string} figure
   * @param {boolean} isVisible
   */
  show(figure, isVisible) {
    if (isVisible) this.#visible.add(figure);
    else this.#visible.delete(figure);
    if (isVisible && (this.#isOutdated || !this.#asked.includes(figure))) this.refresh();
  }

  refresh() {
    this.#isOutdated = true;
    clearTimeout(this.#impatience);
    if (this.#isAsking) {
      const wait = this.#askedAt + PATIENCE_MS - performance.now();
      this.#impatience = setTimeout(() => this.#request.abort(), wait);
    } else {
      this.#catchUp();
    }
  }

  /** Gives up the request in flight, and keeps what it has shown. */
  stop() {
    this.#isOutdated = false;
    this.#request.abort();
  }

  async #catchUp() {
    this.#isAsking = true;
    // Changes made in one go, such as two figures coming into view, share a request.
    if (!this.isDragging) await new Promise((resolve) => setTimeout(resolve));
    let retryMs = 250;
    while (this.#isOutdated && (this.#visible.size || this.guide)) {
      try {
        await this.#ask();
      } catch (error) {
        if (this.#request.signal.aborted) continue;
        this.#report(explain(error, this.config.words));
        if (error instanceof Refused) continue;
        this.#isOutdated = true;
        retryMs = error instanceof Busy ? error.seconds * 1000 : Math.min(2 * retryMs, LONGEST_RETRY_MS);
        // Without the jitter, a whole hall would come back in the same instant.
        await new Promise((resolve) => setTimeout(resolve, retryMs * (1 + Math.random() / 2)));
      }
    }
    this.#isAsking = this.isWorking = false;
    this.#emit("status");
  }

  async #ask() {
    clearTimeout(this.#impatience);
    this.#isOutdated = false;
    this.#request = new AbortController();
    this.#askedAt = performance.now();
    this.isWorking = true;
    this.#emit("status");
    const computed = Object.entries(this.given).filter(([name]) => !this.config.controls[name].isLocal);
    const asked = { ...Object.fromEntries(computed), ...(this.guide ? { guide: this.guide } : {}) };
    // The step's feedback needs its figure's numbers, even if a phone has scrolled that out of view.
    const guided = this.config.steps?.filter((step) => step.name === this.guide).map((step) => step.figure) ?? [];
    const figures = [...new Set([...this.#visible, ...guided])].sort();
    this.#asked = this.config.streams ? this.config.figures : figures;
    for await (const result of this.source.ask(asked, figures, this.#request.signal)) {
      this.result = result;
      this.#resolved = result.settings;
      this.states = result.controls;
      this.#report("");
      this.#emit("settings");
      this.#emit("result");
    }
  }

  /** @param {string} problem */
  #report(problem) {
    this.problem = problem;
    this.#emit("status");
  }

  /** @param {string} type */
  #emit(type) {
    this.dispatchEvent(new Event(type));
  }
}
