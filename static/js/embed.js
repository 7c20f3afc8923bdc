/** The script of /embed pages. */
import { settleInFrame } from "./frame.js";
import { Server } from "./server.js";
import { openStage, readConfig } from "./stage.js";
import { storedTable } from "./table/storage.js";

const config = readConfig();
const server = new Server(config);
// Only the share dialog's preview, in the table's own tab, finds one.
server.table = storedTable();
const { experiment } = await openStage(config, server);
settleInFrame(experiment);
