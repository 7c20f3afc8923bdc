/** The share dialog of templates/share.html. */
/** @import {Figure} from "../figure.js" */
/** @import {Server} from "../server.js" */
/** @import {Job} from "./recording.js" */
import { linkTo } from "../address.js";
import { all, copyOnClick, one, saveFile } from "../dom.js";
import { escapeText } from "../figure.js";
import { numbersOf, toCsv } from "../numbers.js";
import { explain } from "../server.js";
import { queryString } from "../settings.js";
import { blobOf, SLIDE, slideChart } from "./picture.js";
import { animation, offlineFile } from "./recording.js";

const LOCAL_HOSTS = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
// Pictures come out at 1920×1080.
const PICTURE_SCALE = 1.5;

/**
 * @template {Element} E
 * @param {string} name
 * @param {new () => E} type
 */
function part(name, type) {
  return one(document, `#share-${name}`, type);
}

export class ShareDialog {
  #dialog = one(document, "#share", HTMLDialogElement);
  #preview = one(this.#dialog, "iframe", HTMLIFrameElement);
  #ticks = all(document, "#share-controls input", HTMLInputElement);
  #theme = part("theme", HTMLSelectElement);
  #work = new AbortController();
  /** @type {Figure} */
  #figure;

  /**
   * @param {Figure} figure
   * @param {Server} server
   */
  constructor(figure, server) {
    this.#figure = figure;
    this.server = server;
    this.#dialog.addEventListener("change", () => this.#refresh());
    this.#dialog.addEventListener("close", () => {
      this.#work.abort();
      this.#preview.removeAttribute("src");
    });
    for (const button of all(this.#dialog, "[data-copies]", HTMLButtonElement)) {
      const text = () => one(document, `#${button.dataset.copies}`, HTMLTextAreaElement).value;
      copyOnClick(button, text, server.config.words);
    }
    for (const button of all(this.#dialog, "[data-makes]", HTMLButtonElement)) {
      button.addEventListener("click", () => this.#make(button.dataset.makes ?? ""));
    }
  }

  /** @param {Figure} figure */
  open(figure) {
    this.#figure = figure;
    const { states, settings, config } = figure.experiment;
    const usual = figure.element.dataset.embedControls?.split(",") ?? [];
    for (const tick of this.#ticks) {
      const isHidden = states[tick.value]?.hidden ?? false;
      tick.checked = usual.includes(tick.value) && !isHidden;
      if (tick.parentElement) tick.parentElement.hidden = isHidden;
    }
    const sliders = this.#ticks.filter((tick) => !tick.parentElement?.hidden && config.controls[tick.value].stops);
    const first = (/** @type {HTMLInputElement} */ tick) =>
      Number(tick.checked) * (config.controls[tick.value].isLocal ? 2 : 1);
    const moving = sliders
      .toSorted((a, b) => first(b) - first(a))
      .map(({ value }) => new Option(config.controls[value].label, value));
    part("animated", HTMLSelectElement).replaceChildren(
      ...(config.streams ? [new Option(config.figureWords.step, "")] : []),
      ...moving,
    );
    part("local", HTMLElement).hidden = !LOCAL_HOSTS.test(location.hostname);
    part("private", HTMLElement).hidden = settings.dataset !== "upload";
    part("script", HTMLElement).hidden = true;
    part("status", HTMLElement).textContent = "";
    one(this.#dialog, "[data-makes=svg]", HTMLButtonElement).disabled = Boolean(figure.plot.querySelector("canvas"));
    this.#dialog.showModal();
    this.#refresh();
  }

  get #controls() {
    return this.#ticks.filter((tick) => tick.checked).map((tick) => tick.value);
  }

  get #link() {
    return `${linkTo(this.#figure.experiment)}#${this.#figure.name}`;
  }

  #refresh() {
    const { experiment, name, title } = this.#figure;
    const { root, lesson, language } = experiment.config;
    // A slide keeps its language whoever's browser shows it.
    const options = { theme: this.#theme.value, controls: this.#controls.join(","), lang: language };
    const url = linkTo(experiment, `embed/${lesson}/${name}`, options);
    if (this.#preview.src !== url) this.#preview.src = url;

    /** @type {Record<string, string>} */
    const values = { url: escapeText(url), text_url: url, title: escapeText(title).replaceAll('"', "&quot;") };
    const snippet = part("host", HTMLSelectElement).selectedOptions[0].dataset.snippet ?? "";
    part("snippet", HTMLTextAreaElement).value = snippet.replace(/\{(\w+)\}/g, (_, key) => values[key]);
    part("link", HTMLTextAreaElement).value = this.#link;
    const qr = part("qr", HTMLAnchorElement);
    qr.href = one(qr, "img", HTMLImageElement).src = `${root}api/share/qr?${queryString({ text: this.#link })}`;
  }

  /** @param {string} kind */
  async #make(kind) {
    const [bar, status] = [part("progress", HTMLProgressElement), part("status", HTMLElement)];
    const { words, lesson } = this.server.config;
    this.#work.abort();
    this.#work = new AbortController();
    const { signal } = this.#work;
    bar.removeAttribute("value");
    bar.hidden = false;
    status.textContent = "";
    const report = (/** @type {number} */ share) => {
      bar.value = share;
    };
    try {
      const file = await this.#file(kind, { figure: this.#figure, server: this.server, signal, report });
      if (kind === "script") status.textContent = await this.#copyScript(await file.text());
      else saveFile(file, `${lesson}-${this.#figure.name}.${kind === "offline" ? "html" : kind}`);
    } catch (error) {
      if (!signal.aborted) status.textContent = explain(error, words);
    }
    if (signal === this.#work.signal) bar.hidden = true;
  }

  /**
   * @param {string} kind
   * @param {Job} job
   * @returns {Promise<Blob>}
   */
  async #file(kind, job) {
    const { figure, server } = job;
    if (kind === "offline") return offlineFile(job, this.#controls, this.#theme.value);
    if (kind === "csv") return new Blob([toCsv(numbersOf(figure))]);
    if (kind === "script")
      return (await server.request(`${server.config.lesson}/script`, figure.experiment.settings)).blob();

    const wants = (/** @type {string} */ name) => part(`with-${name}`, HTMLInputElement).checked;
    const qr = wants("qr") ? await (await server.request("share/qr", { text: this.#link })).text() : "";
    const look = {
      theme: this.#theme.value,
      link: wants("link") ? this.#link : "",
      qr: qr && `data:image/svg+xml;base64,${btoa(qr)}`,
    };
    if (kind === "gif") return animation(job, part("animated", HTMLSelectElement).value, look);
    if (!figure.result) throw new Error("Nothing is drawn yet");
    return blobOf(
      await Plotly.toImage(slideChart(figure, figure.result, look), { format: kind, ...SLIDE, scale: PICTURE_SCALE }),
    );
  }

  /** @param {string} script */
  async #copyScript(script) {
    const area = part("script", HTMLTextAreaElement);
    Object.assign(area, { value: script, hidden: false }).select();
    // Without a clipboard the script is at least shown and selected.
    return (
      navigator.clipboard?.writeText(script).then(
        () => this.server.config.words.copied,
        () => "",
      ) ?? ""
    );
  }
}
