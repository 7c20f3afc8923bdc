/** Holds a page's settings, and fetches a new result whenever they change. */
/** @import {Config, ControlState, Result, Settings, Source} from "./types.js" */
import { pause, Refused } from "./server.js";
import { areSame } from "./settings.js";

// A request that has run this long is given up for a newer one, rather than waited for.
const PATIENCE_MS = 500;
const REMARK_MS = 10_000;

/**
 * The settings and their result. At most one request is in flight, and the last settings always win.
 *
 * Events: "settings" when they change, "result" when there is something new to draw, and "status".
 */
export class Experiment extends EventTarget {
  /** @type {Result | null} */
  result = null;
  /** Why the figure does not match the controls, if the last request failed. */
  problem = "";
  /** Why the last move was taken back, or changed another setting too. */
  remark = "";
  isDragging = false;
  isWorking = false;
  /** @type {number | null} The option that the reader chose in the open step of the guided path. */
  prediction = null;

  /** @type {Set<string>} */
  #visible = new Set();
  #isOutdated = true;
  #request = new AbortController();
  /** @type {string[]} The figures of the latest request. */
  #asked = [];
  #askedAt = 0;
  #impatience = 0;
  #remarkTimer = 0;
  /** @type {Settings | null} The chosen settings for which `result` was computed. */
  #answered = null;

  /**
   * @param {Config} config
   * @param {Source} source
   */
  constructor(config, source) {
    super();
    this.config = config;
    this.source = source;
    /** What the reader has chosen. The server works out every other parameter from these. */
    this.given = { ...config.given };
    /** @type {Record<string, ControlState>} */
    this.states = config.states;
    /** The step of the guided path that is open, if any. */
    this.guide = config.guide ?? "";
  }

  /** Whether the result belongs to the settings as they now stand. */
  get isAnswered() {
    return this.#answered !== null && areSame(this.#answered, this.#chosen("computed"));
  }

  /**
   * Every parameter, chosen or automatic, as the controls show it.
   * @returns {Settings}
   */
  get settings() {
    const resolved = this.result?.settings ?? this.config.settings;
    const { defaults, looks } = this.config;
    const chosen = this.isAnswered ? this.#chosen("local") : this.given;
    return { ...resolved, ...(this.isAnswered ? {} : defaults), ...looks, ...chosen };
  }

  /**
   * The chosen settings behind the figures on screen. Whatever is shared starts from these.
   * @returns {Settings}
   */
  get shown() {
    return { ...(this.#answered ?? this.given), ...this.#chosen("local") };
  }

  /**
   * The settings that make an embed or a file look like this page.
   * @returns {Settings}
   */
  get embedded() {
    return { ...this.config.looks, ...this.shown };
  }

  /** @param {Settings} changes */
  set(changes) {
    const { controls } = this.config;
    for (const name of Object.keys(changes)) {
      for (const reset of controls[name].resets) delete this.given[reset];
    }
    Object.assign(this.given, changes);
    this.#setRemark("");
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
    this.#setRemark("");
    this.refresh();
    this.#emit("settings");
  }

  /** @param {boolean} isDragging */
  drag(isDragging) {
    if (this.isDragging === isDragging) return;
    this.isDragging = isDragging;
    if (!isDragging) this.#emit("result");
  }

  /**
   * Records whether a figure is in view, because only the figures in view are computed.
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
    if (this.isWorking) {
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

  /** @param {"computed" | "local"} kind A local setting changes only the drawing, so the server never sees it. */
  #chosen(kind) {
    const isWanted = (/** @type {string} */ name) => this.config.controls[name].isLocal === (kind === "local");
    return Object.fromEntries(Object.entries(this.given).filter(([name]) => isWanted(name)));
  }

  async #catchUp() {
    this.isWorking = true;
    // Changes made in one go, such as two figures coming into view, share a request.
    if (!this.isDragging) await new Promise((resolve) => setTimeout(resolve));
    let failures = 0;
    while (this.#isOutdated) {
      try {
        await this.#ask();
      } catch (error) {
        if (this.#request.signal.aborted) continue;
        if (error instanceof Refused) {
          if (!this.#isOutdated) this.#recoverFrom(error);
          continue;
        }
        // The server is out of reach. The figure still has to catch up with the controls once it is back.
        this.#report(this.config.words.offline);
        this.#isOutdated = true;
        await pause(failures++);
      }
    }
    this.isWorking = false;
    this.#emit("status");
  }

  async #ask() {
    clearTimeout(this.#impatience);
    this.#isOutdated = false;
    this.#request = new AbortController();
    this.#askedAt = performance.now();
    this.#emit("status");
    const chosen = this.#chosen("computed");
    const asked = this.guide ? { ...chosen, guide: this.guide } : chosen;
    for await (const result of this.source.ask(asked, this.#chooseFigures(), this.#request.signal)) {
      this.result = result;
      this.#answered = chosen;
      this.states = result.controls;
      this.#report("");
      this.#emit("settings");
      this.#emit("result");
    }
  }

  #chooseFigures() {
    const { steps = [], figures, streams } = this.config;
    // The step's feedback needs its figure's numbers, even if a phone has scrolled that out of view.
    const guided = steps.filter((step) => step.name === this.guide).map((step) => step.figure);
    const wanted = [...new Set([...this.#visible, ...guided])].sort();
    // With no figure in view, the controls and the address still need an answer.
    if (!wanted.length) wanted.push(figures[0]);
    this.#asked = streams ? figures : wanted;
    return wanted;
  }

  /**
   * Keeps the controls and the figure in agreement after a refusal. It applies the smaller settings that the server
   * suggests, or else undoes the last change.
   * @param {Refused} refusal
   */
  #recoverFrom({ message, remedy }) {
    if (remedy) this.replace({ ...this.given, ...remedy.settings });
    else if (this.#answered && !this.isAnswered) this.replace(this.shown);
    else return this.#report(message);
    this.#setRemark(remedy?.display ?? message);
  }

  /** @param {string} remark */
  #setRemark(remark) {
    clearTimeout(this.#remarkTimer);
    if (remark) this.#remarkTimer = setTimeout(() => this.#setRemark(""), REMARK_MS);
    if (remark === this.remark) return;
    this.remark = remark;
    this.#emit("status");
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
