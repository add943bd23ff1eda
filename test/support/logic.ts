// Runs all of test/logic/ in one process, since importing the unbundled Pi takes seconds.
import { readdirSync } from "node:fs";

const folder = new URL("../logic/", import.meta.url);
for (const name of readdirSync(folder)) await import(new URL(name, folder).href);
