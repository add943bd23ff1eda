import { unlessSwitchedOff } from "../../src/host/switches.ts";
import extension from "../../src/ollama/index.ts";

export default unlessSwitchedOff("src/ollama/index.ts", extension);
