/** The sessions of `session: persistent` roles. They lie outside Pi's own folder, so /resume never lists them. */
import { createHash } from "node:crypto";
import { existsSync, rmdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { statePath } from "../paths.ts";
import { isAlive, listFolder, readStored, writePrivate } from "../stored.ts";
import { fold } from "../text/names.ts";
import { withLock } from "./locks.ts";
import type { Run } from "./run.ts";

const OWNER = "parent.json";
const Owner = Type.Object({ version: Type.Literal(1), file: Type.Optional(Type.String()), pid: Type.Integer() });
const CONVERSATION = /^[0-9a-f]{12}-[0-9a-f]{12}\.jsonl$/;

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

function folderOf({ sessionManager }: ExtensionContext): string {
  return statePath("sessions", digest(sessionManager.getSessionId()));
}

/** A role has one for each directory that it works in, since a Pi session belongs to its directory. */
export function conversationFile(ctx: ExtensionContext, role: string, cwd: string): string {
  return join(folderOf(ctx), `${digest(fold(role))}-${digest(cwd)}.jsonl`);
}

export function conversationsOf(ctx: ExtensionContext, role: string): string[] {
  return listFolder(folderOf(ctx), new RegExp(`^${digest(fold(role))}-.*\\.jsonl$`));
}

export function inConversation(
  ctx: ExtensionContext,
  file: string,
  run: Run,
  work: () => Promise<string>,
): Promise<string> {
  return withLock(file, run, "queued behind an earlier call of this conversation", () => {
    const owner = { version: 1, file: ctx.sessionManager.getSessionFile(), pid: process.pid };
    writePrivate(join(folderOf(ctx), OWNER), JSON.stringify(owner));
    return work();
  });
}

/** Returns the function that takes back all that is added from now on. */
export function bookmark(file: string): () => void {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  return () => (size ? truncateSync(file, size) : rmSync(file, { force: true }));
}

/** Removes the conversations of parents that neither run nor can be resumed. Returns how many. */
export function pruneConversations(ctx: ExtensionContext): number {
  const orphaned = listFolder(statePath("sessions"), /^[0-9a-f]{12}$/).filter((folder) => {
    const owner = readStored(join(folder, OWNER), Owner);
    if (!owner || folder === folderOf(ctx) || (owner.file && existsSync(owner.file))) return false;
    return owner.pid === process.pid ? Boolean(owner.file) : !isAlive(owner.pid);
  });
  return orphaned.map(removeFolder).reduce((a, b) => a + b, 0);
}

/** A parent that is not saved can never come back to its conversations. */
export function dropUnsavedConversations(ctx: ExtensionContext): void {
  if (!ctx.sessionManager.getSessionFile() && existsSync(folderOf(ctx))) removeFolder(folderOf(ctx));
}

function removeFolder(folder: string): number {
  const conversations = listFolder(folder, CONVERSATION);
  for (const file of [...conversations, join(folder, OWNER)]) rmSync(file, { force: true });
  if (listFolder(folder, /./).length === 0) rmdirSync(folder);
  return conversations.length;
}
