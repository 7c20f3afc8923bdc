/** The script of the home page and the lesson pages. */
import { fullLink, keepAddress } from "./address.js";
import { copyOnClick, one } from "./dom.js";
import { bindPresets } from "./presets.js";
import { Server } from "./server.js";
import { openStage, readConfig } from "./stage.js";
import { bindOwnTable, recallTable } from "./table/section.js";

const config = readConfig();
const server = new Server(config);
const hasTableSection = document.getElementById("own-table") !== null;
const awaited = hasTableSection ? recallTable(config, server) : {};
const { experiment } = await openStage(config, server);
if (hasTableSection) bindOwnTable(experiment, server, awaited);

if (config.keepsAddress) {
  keepAddress(experiment);
  bindPresets(experiment);
  copyOnClick(one(document, "#copy-link", HTMLButtonElement), () => fullLink(experiment), config.words);
}
