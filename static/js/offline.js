/** The script of an exported file: the live page's drawing code, on answers computed beforehand. */
/** @import {Result, Source} from "./types.js" */
import { all, make, one } from "./dom.js";
import { settleInFrame } from "./frame.js";
import { unpack } from "./packing.js";
import { Refused } from "./server.js";
import { openStage, readConfig } from "./stage.js";

const REPLAY_MS = 120;

const config = readConfig();
const positions = (one(document, "#positions", HTMLElement).textContent ?? "").split("\n");

/** @type {Source} */
const recorded = {
  async *ask(settings, _figures, signal) {
    const axes = Object.entries(config.axes ?? {});
    const index = axes.reduce((sum, [name, values]) => sum * values.length + values.indexOf(settings[name]), 0);
    /** @type {Result[] | string} */
    const answers = JSON.parse(await unpack(positions[index]));
    if (typeof answers === "string") throw new Refused(answers);
    for (const [frame, answer] of answers.entries()) {
      if (frame) await new Promise((resolve) => setTimeout(resolve, REPLAY_MS));
      signal.throwIfAborted();
      for (const [name, state] of Object.entries(config.fixedStates ?? {})) {
        answer.controls[name] = { ...answer.controls[name], ...state };
      }
      yield answer;
    }
  },
};

for (const [name] of Object.entries(config.axes ?? {})) {
  for (const box of all(document, `[data-control=${name}] [type=number]`, HTMLInputElement)) box.readOnly = true;
}
document.head.append(make("script", {}, await unpack(one(document, "#plotly", HTMLElement).textContent ?? "")));
const { experiment } = await openStage(config, recorded);
settleInFrame(experiment);
