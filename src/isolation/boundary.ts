/** Which paths a sandboxed child may read and write. Its shell and its file tools both go by this. */
import { homedir } from "node:os";
import { basename, dirname, join, relative, sep } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { isWithin, realPath } from "../core/paths.ts";
import { ledgersFolder } from "./stand-ins.ts";

const SECRETS_IN_HOME = `${CONFIG_DIR_NAME} .ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .git-credentials
  .password-store .config/gcloud .config/gh .config/git/credentials .cargo/credentials.toml .local/share/keyrings
  .cache/huggingface/token .ollama/id_ed25519 .claude .codex .gemini Library/Keychains`.split(/\s+/);
/** Any of these may be a link into a folder of dotfiles. */
const SECRETS_OF_PI = ["", "auth.json", "models.json", "settings.json", "mcp.json"];

/** Every path is real: symlinks have been followed. */
export interface Boundary {
  writable: string[];
  hidden: string[];
  /** What may be read though it lies within something hidden. */
  shown: string[];
}

export function boundaryOf(cwd: string, temporary: string, readable: string[]): Boundary {
  const secrets = [
    ...SECRETS_IN_HOME.map((name) => join(homedir(), name)),
    ...SECRETS_OF_PI.map((name) => join(getAgentDir(), name)),
    ledgersFolder(),
  ];
  const hidden = [...new Set(secrets.map(realPath))];
  const writable = [cwd, temporary].map(realPath);
  const folders = readable.map((path) => (basename(path) === "SKILL.md" ? dirname(path) : path));
  const needed = [...writable, ...[...folders, join(getAgentDir(), "bin")].map(realPath)];
  return {
    writable,
    hidden,
    shown: needed.filter((path) => !hidden.includes(path) && hidden.some((one) => isWithin(path, one))),
  };
}

export function mayRead({ hidden, shown }: Boundary, path: string): boolean {
  // The file tools run in the child's own process, whose /proc entry holds its keys.
  const covering = [...hidden, "/proc"].filter((one) => isWithin(path, one));
  return covering.every((one) => shown.some((open) => isWithin(path, open) && isWithin(open, one)));
}

export function maySearch(boundary: Boundary, path: string): boolean {
  return mayRead(boundary, path) && !boundary.hidden.some((one) => isWithin(one, path));
}

/** `guarded` names what makes a program run later, outside the sandbox, such as `.git`. */
export function mayWrite(boundary: Boundary, path: string, guarded: string[]): boolean {
  const root = boundary.writable.find((one) => isWithin(path, one));
  if (!root || !mayRead(boundary, path)) return false;
  const within = `/${relative(root, path).replaceAll(sep, "/")}/`.toLowerCase();
  return !guarded.some((name) => within.includes(`/${name.toLowerCase()}/`));
}
