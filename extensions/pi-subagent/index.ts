import { unlessSwitchedOff } from "../../src/host/switches.ts";
import extension from "../../src/index.ts";

export default unlessSwitchedOff("src/index.ts", extension);
