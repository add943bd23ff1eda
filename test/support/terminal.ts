// A real Pi with its TUI, in a tmux server of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { PI } from "./pi.ts";
import { eventually } from "./world.ts";

/** Escape in the Kitty keyboard protocol. A busy Pi would read the plain byte and the next key together, as Alt+key. */
const ESCAPE = "\x1b[27u";
/** The context figure in Pi's footer, which is drawn last. A screen without it is half drawn, as after a resize. */
const FOOTER = /%\/[\d.]+[kM]/;

export async function openTerminal(world, { columns = 100, rows = 40, args = [], model = "parent" } = {}) {
  const config = world.write("~/tmux.conf", "set -g extended-keys on\nset -g remain-on-exit on\n");
  const options = { env: world.env, cwd: world.cwd, encoding: "utf8" };
  const tmux = (...rest) =>
    execFileSync("tmux", ["-u", "-S", join(world.root, "tmux"), "-f", config, ...rest], options);
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, process.execPath, PI, ...args);

  const terminal = {
    tmux,
    panes: () => tmux("list-panes").trim().split("\n").length,
    screen: () => tmux("capture-pane", "-p"),
    /** Waits until the screen matches, and returns it. */
    sees: (pattern, ms) =>
      eventually(() => {
        const screen = terminal.screen();
        assert.ok(pattern.test(screen), `${pattern} is not on the screen:\n${screen}`);
        return screen;
      }, ms),
    loses: (pattern) =>
      eventually(() => {
        const screen = terminal.screen();
        assert.match(screen, FOOTER);
        assert.doesNotMatch(screen, pattern);
      }),
    press: (...keys) => tmux("send-keys", ...keys.map((key) => (key === "Escape" ? ESCAPE : key))),
    type: (text) => tmux("send-keys", "-l", text),
    /** The space closes any list of completions, which would take the Enter. */
    enter: (text) => terminal.type(`${text} `) + terminal.press("Enter"),
    resize: (width) => tmux("resize-window", "-x", `${width}`),
    title: () => tmux("display-message", "-p", "#{pane_title}"),
    async quit() {
      const pid = Number(tmux("display-message", "-p", "#{pane_pid}"));
      if (tmux("display-message", "-p", "#{pane_dead}").trim() === "0") process.kill(pid, "SIGTERM");
      await eventually(() => assert.equal(tmux("display-message", "-p", "#{pane_dead}").trim(), "1"));
      tmux("kill-server");
    },
  };
  world.adopt(terminal);
  await terminal.sees(new RegExp(`────[^]*${model}`));
  return terminal;
}
