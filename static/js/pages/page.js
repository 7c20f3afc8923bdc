/** The script of the home page and the lesson pages. */

import { copyOnClick, one } from "../core/dom.js";
import { bindNumbers } from "../core/numbers.js";
import { Server } from "../core/server.js";
import { openStage, readConfig } from "../core/stage.js";
import { bindOwnTable } from "../tables/section.js";
import { Address, linkTo } from "./address.js";
import { bindGuide } from "./guide.js";
import { bindPresets } from "./presets.js";

const config = readConfig();
const server = new Server(config);
const { experiment, figures } = await openStage(config, server);
if (document.getElementById("own-table")) bindOwnTable(experiment, server);

if (config.keepsAddress) {
  const address = new Address(experiment);
  bindPresets(address);
  if (config.steps?.length) bindGuide(address, config.steps);
  copyOnClick(one(document, "#copy-link", HTMLButtonElement), () => linkTo(experiment), config.words);
  /** @type {import("../share/dialog.js").ShareDialog | undefined} */
  let dialog;
  for (const figure of figures) {
    bindNumbers(figure);
    one(figure.element, "[data-share]", HTMLButtonElement).addEventListener("click", async () => {
      const { ShareDialog } = await import("../share/dialog.js");
      dialog ??= new ShareDialog(figure, server);
      dialog.open(figure);
    });
  }
}
