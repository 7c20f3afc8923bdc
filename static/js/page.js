/** The script of the home page and the lesson pages. */
import { fullLink, keepAddress } from "./address.js";
import { copyOnClick, one } from "./dom.js";
import { bindPresets } from "./presets.js";
import { serverSource } from "./server.js";
import { openStage, readConfig } from "./stage.js";

const config = readConfig();
const { experiment } = await openStage(config, serverSource(config));

if (config.keepsAddress) {
  keepAddress(experiment);
  bindPresets(experiment);
  copyOnClick(one(document, "#copy-link", HTMLButtonElement), () => fullLink(experiment), config.words);
}
