/** Offline files and animations: both ask the server which positions to hold, and then for each of them. */
/** @import {Figure} from "../figure.js" */
/** @import {Server} from "../server.js" */
/** @import {Range, Result, Settings, View} from "../types.js" */
/** @import {Look} from "./picture.js" */
import { make } from "../dom.js";
import { pack } from "../packing.js";
import { Busy, Refused } from "../server.js";
import { SLIDE, slideChart } from "./picture.js";

// These match app/animation.py.
const FRAME = { width: 960, height: 540 };
const MOST_FRAMES = 30;

/**
 * @typedef {object} Job
 * @property {Figure} figure
 * @property {Server} server
 * @property {AbortSignal} signal
 * @property {(share: number) => void} report
 *
 * @typedef {{positions: Settings[], omits: string[], page: string, placeholder: string}} Plan
 */

/**
 * @param {Job} job
 * @param {"offline" | "sweep"} purpose
 * @param {Settings} options
 * @returns {Promise<Plan>}
 */
async function planFor({ figure, server, signal }, purpose, options) {
  const route = `share/${purpose}/${server.config.lesson}/${figure.name}`;
  return (await server.request(route, { ...figure.experiment.settings, ...options }, { signal })).json();
}

/**
 * @param {Job} job
 * @param {Settings} settings
 * @returns {Promise<Result[]>} One answer, or the frames of a race.
 */
async function answersAt(job, settings) {
  try {
    const answers = [];
    for await (const answer of job.server.ask(settings, [job.figure.name], job.signal)) answers.push(answer);
    return answers;
  } catch (error) {
    if (!(error instanceof Busy)) throw error;
    await new Promise((resolve) => setTimeout(resolve, error.seconds * 1000));
    return answersAt(job, settings);
  }
}

/**
 * @param {Job} job
 * @param {string[]} controls
 * @param {string} theme
 */
export async function offlineFile(job, controls, theme) {
  const { positions, omits, page, placeholder } = await planFor(job, "offline", {
    controls: controls.join(","),
    theme,
  });
  /** @type {(record: object, keeps: (name: string) => boolean) => object} */
  const only = (record, keeps) => Object.fromEntries(Object.entries(record).filter(([name]) => keeps(name)));
  /** @param {Result} answer */
  const trimmed = (answer) => ({
    ...only(answer, (name) => !omits.includes(name)),
    controls: only(answer.controls, (name) => controls.includes(name)),
    display: only(answer.display, (name) => name === job.figure.name),
  });
  const packed = [];
  for (const settings of positions) {
    const content = await answersAt(job, settings).then(
      (answers) => answers.map(trimmed),
      (error) => (error instanceof Refused ? error.message : Promise.reject(error)),
    );
    packed.push(await pack(JSON.stringify(content)));
    job.report(packed.length / positions.length);
  }
  const at = page.lastIndexOf(placeholder);
  return new Blob([page.slice(0, at), packed.join("\n"), page.slice(at + placeholder.length)]);
}

/**
 * @template T
 * @param {T[]} items
 * @param {number} [bunching] Above 1, more are kept from the start.
 */
function thinned(items, bunching = 1) {
  const picks = Array.from({ length: MOST_FRAMES }, (_, frame) => (frame / (MOST_FRAMES - 1)) ** bunching);
  return [...new Set(picks.map((share) => Math.round(share * (items.length - 1))))].map((index) => items[index]);
}

/**
 * @param {Job} job
 * @param {string} name The parameter that moves, or none for a race as it runs.
 * @returns {Promise<{result: Result, settings: Settings}[]>}
 */
async function framesOf(job, name) {
  const { settings, states, config } = job.figure.experiment;
  if (!name) return thinned(await answersAt(job, settings)).map((result) => ({ result, settings }));
  const { result } = job.figure;
  if (result && config.controls[name].isLocal) {
    return thinned(states[name]?.stops ?? [], 2).map((stop) => ({ result, settings: { ...settings, [name]: stop } }));
  }
  const { positions } = await planFor(job, "sweep", { controls: name });
  const frames = [];
  for (const position of positions) {
    frames.push({ result: (await answersAt(job, position)).slice(-1)[0], settings: position });
    job.report(frames.length / positions.length / 2);
  }
  return frames;
}

/**
 * @param {Job} job
 * @param {string} name
 * @param {Look} look
 */
export async function animation(job, name, look) {
  const { figure, server, signal } = job;
  const frames = await framesOf(job, name);
  /** @type {Map<string, Range>} */
  const widest = new Map();
  /** @type {View["hold"]} */
  const hold = (axis, [low, high]) => {
    const [lowest, highest] = widest.get(axis) ?? [low, high];
    widest.set(axis, [Math.min(low, lowest), Math.max(high, highest)]);
    return [Math.min(low, lowest), Math.max(high, highest)];
  };
  const charts = () =>
    frames.map(({ result, settings }) => {
      const subtitle = name ? `${server.config.controls[name].label}: ${settings[name]}` : "";
      // A GIF has no soft transparency.
      const theme = look.theme.endsWith("dark") ? "dark" : "light";
      return slideChart(figure, result, { ...look, theme, subtitle, captionLines: 3 }, { settings, hold });
    });
  charts(); // the first pass finds axes that fit every frame

  const strip = make("canvas", { width: FRAME.width, height: FRAME.height * frames.length });
  for (const [index, chart] of charts().entries()) {
    signal.throwIfAborted();
    const image = make("img", {
      src: await Plotly.toImage(chart, { format: "png", ...SLIDE, scale: FRAME.width / SLIDE.width }),
    });
    await image.decode();
    strip.getContext("2d")?.drawImage(image, 0, index * FRAME.height);
    job.report(0.5 + (index + 1) / frames.length / 2);
  }
  const png = await new Promise((resolve) => strip.toBlob(resolve));
  return (await server.send("share/animation", png, signal)).blob();
}
