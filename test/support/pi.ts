// A Pi that is driven over RPC: what a test can ask of one, and a real process.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { textOf } from "./model-server.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
export const PI_PACKAGE = join(ROOT, "node_modules", "@earendil-works", "pi-coding-agent");
export const PI = join(PI_PACKAGE, "dist", "bundle", "cli.js");

/** A subclass has `write`, which hands Pi a command, and adds what Pi says to `events`. */
export class Client extends EventEmitter {
  events = [];
  #id = 0;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** The first event from index `from` on that matches. */
  async event(matches, from = 0) {
    for (let index = from; ; index++) {
      while (index >= this.events.length) {
        if (this.closed) throw new Error(`Pi ended early: ${this.stderr}`);
        await once(this, "event");
      }
      if (matches(this.events[index])) return this.events[index];
    }
  }

  async send(command) {
    const id = `${this.#id++}`;
    const from = this.events.length;
    this.write({ id, ...command });
    const response = await this.event((event) => event.type === "response" && event.id === id, from);
    if (!response.success) throw new Error(response.error);
    return response.data;
  }

  /** Runs a prompt to its end, and returns its tool results in the order of the calls. */
  async prompt(message) {
    const from = this.events.length;
    await this.send({ type: "prompt", message });
    await this.event(({ type }) => type === "agent_settled", from);
    return this.messages("toolResult", from).map((result) => ({ ...result, code: result.details?.error?.code }));
  }

  /** Runs a slash command, and returns what it showed. */
  async command(message) {
    const from = this.events.length;
    await this.send({ type: "prompt", message });
    return this.notices(from).join("\n");
  }

  /** Runs a slash command that opens a dialog, and fills that in with `answer(request)`. */
  async answering(message, answer) {
    const from = this.events.length;
    const shown = this.command(message);
    const request = await this.event(({ method }) => method === "select" || method === "editor", from);
    this.write({ type: "extension_ui_response", id: request.id, value: answer(request) });
    return shown;
  }

  messages(role, from = 0) {
    return this.events
      .slice(from)
      .filter(({ type, message }) => type === "message_end" && message.role === role)
      .map(({ message }) => ({ ...message, text: textOf(message.content) }));
  }

  notices(from = 0) {
    return this.events.slice(from).flatMap((event) => (event.method === "notify" ? [event.message] : []));
  }
}

export class Pi extends Client {
  stderr = "";

  constructor(args, options) {
    super();
    this.process = spawn(process.execPath, [PI, "--mode", "rpc", ...args], options);
    this.exited = once(this.process, "exit");
    this.process.on("close", () => {
      this.closed = true;
      this.emit("event");
    });
    this.process.stdin.on("error", () => {});
    this.process.stderr.on("data", (chunk) => {
      this.stderr += chunk;
    });
    let rest = "";
    this.process.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (const line of lines) this.events.push(JSON.parse(line));
      this.emit("event");
    });
  }

  write(command) {
    this.process.stdin.write(`${JSON.stringify(command)}\n`);
  }

  async quit() {
    this.process.stdin.end();
    const force = setTimeout(() => this.process.kill("SIGKILL"), 10_000);
    await this.exited;
    clearTimeout(force);
  }
}
