/** The script of the home page and the lesson pages. */
import { Address, linkTo } from "./address.js";
import { copyOnClick, one } from "./dom.js";
import { bindGuide } from "./guide.js";
import { bindNumbers } from "./numbers.js";
import { bindPresets } from "./presets.js";
import { Server } from "./server.js";
import { openStage, readConfig } from "./stage.js";
import { bindOwnTable, recallTable } from "./table/section.js";

const config = readConfig();
const server = new Server(config);
const hasTableSection = document.getElementById("own-table") !== null;
const awaited = hasTableSection ? recallTable(config, server) : {};
const { experiment, figures } = await openStage(config, server);
if (hasTableSection) bindOwnTable(experiment, server, awaited);

if (config.keepsAddress) {
  const address = new Address(experiment);
  bindPresets(address);
  if (config.steps?.length) bindGuide(address, config.steps);
  copyOnClick(one(document, "#copy-link", HTMLButtonElement), () => linkTo(experiment), config.words);
  /** @type {import("./share/dialog.js").ShareDialog | undefined} */
  let dialog;
  for (const figure of figures) {
    bindNumbers(figure);
    one(figure.element, "[data-share]", HTMLButtonElement).addEventListener("click", async () => {
      const { ShareDialog } = await import("./share/dialog.js");
      dialog ??= new ShareDialog(figure, server);
      dialog.open(figure);
    });
  }
}
