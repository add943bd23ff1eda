/** What a run's children were sent before their first reply, read from their conversations. */
import { existsSync, readFileSync } from "node:fs";
import { contentText, getCurrentSystemPrompt, getCurrentTools, type Message } from "@earendil-works/pi-ai";
import { parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { FORK_ENTRY, type Fork, LEADS_ENTRY } from "../core/protocol.ts";
import type { Line } from "../core/run-view.ts";
import { listFolder } from "../store/files.ts";
import { findHistory } from "../store/histories.ts";
import { runFile } from "../store/runs.ts";

/** `run` is the id of any run of the conversation. `others` are more files to look in. With `step`, only that step of a chain. */
export function whatWasSent(run: string, others: string[], step?: string): Line[] {
  const history = findHistory(run);
  const own = listFolder(runFile(history?.runs[0] ?? run), /^[\d-]+\.jsonl$/).sort();
  const noted = Object.entries(history?.steps ?? {}).flatMap(
    ([key, one]) => ((!step || key === step) && one.conversation) || [],
  );
  const files = [
    ...own.filter((file) => !step || file === runFile(history?.runs[0] ?? run, `${step}.jsonl`)),
    ...noted,
  ];
  return [...new Set(files.length > 0 ? files : others)].filter(existsSync).flatMap(startOf);
}

function startOf(file: string): Line[] {
  const entries = parseSessionEntries(readFileSync(file, "utf8"));
  const system = entries.flatMap((one) => (one.type === "message" && one.message.role === "system" ? one.message : []));
  const section = (title: string, text: string): Line[] => [
    { kind: "note", text: title },
    { kind: "text", text: text || "None." },
  ];
  const tools = getCurrentTools(system as Message[]).map(
    ({ name, description, parameters }) => `${name}: ${description}\n${JSON.stringify(parameters)}`,
  );
  const later = entries.flatMap((entry): Line[] => {
    if (entry.type === "message" && entry.message.role === "user")
      return section("Task", contentText(entry.message.content));
    if (entry.type === "custom_message" && entry.customType === LEADS_ENTRY)
      return section("Leads", contentText(entry.content));
    if (entry.type !== "custom" || entry.customType !== FORK_ENTRY) return [];
    const { messages, model } = entry.data as Fork;
    return section(
      "Fork",
      `${messages.length} messages of the parent's. On ${model}, the parent's system prompt and tools replace those above.`,
    );
  });
  return [
    ...section("System prompt", getCurrentSystemPrompt(system as Message[])),
    ...section("Tools", tools.join("\n\n")),
    ...later,
  ];
}
