/** The entry of the extension in the parent. */
import "./features/index.ts";

export { startParent as default } from "./kernel/start.ts";
