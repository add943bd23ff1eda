// Pi's start screen names an extension after its folder.
export { default } from "../../src/ollama/index.ts";
