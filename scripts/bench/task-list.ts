// Six tasks on Click 8.1.7. A need is a function that the model must see: two of its lines, and how a model would search for it.
import { execFileSync } from "node:child_process";

export const PACKAGE = { registry: "pypi", package: "click", version: "8.1.7" };
const [CORE, TYPES, UTILS] = ["core", "types", "utils"].map((name) => `src/click/${name}.py`);

const need = (file, name, inner, words, pattern) => ({ file, name, lines: [`def ${name}(`, inner], words, pattern });
const replace = (world, file, from, to) => world.write(file, world.read(file).replace(from, to));
const edit = (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }];

/** The first edit is wrong, so the tests fail twice before they pass. */
function fix(name, text, check, target, [right, planted, wrong]) {
  return {
    name,
    kind: "fix",
    text: `${text} Test with: ${check}`,
    check,
    prepare: (world) => replace(world, target.file, right, planted),
    *steps({ see }) {
      const test = ["bash", { command: check }];
      yield test;
      yield* see(target);
      yield edit(target.file, planted, wrong);
      yield test;
      yield edit(target.file, wrong, right);
      yield test;
    },
    answer: `Corrected ${target.name} in ${target.file}. The tests pass.`,
  };
}

function lookUp(name, kind, text, ...needs) {
  return {
    name,
    kind,
    text,
    *steps({ see }) {
      for (const one of needs) yield* see(one);
    },
    answer: needs.map((one) => `- ${one.name} in ${one.file}`).join("\n"),
  };
}

export const TASKS = [
  lookUp(
    "find",
    "find",
    "Where does an option work out the name of its automatic environment variable?",
    need(
      CORE,
      "resolve_envvar_value",
      'envvar = f"{ctx.auto_envvar_prefix}_{self.name.upper()}"',
      "option automatic envvar name prefix",
      "envvar",
    ),
  ),
  lookUp(
    "find in a named file",
    "find",
    `In ${TYPES}, which check rejects a path that is not writable?`,
    need(TYPES, "convert", "if self.writable and not os.access(rv, os.W_OK):", "path not writable", "writable"),
  ),
  lookUp(
    "plan",
    "plan",
    `Plan a deprecated flag for options in ${CORE}: the help record marks the option, and using it prints a warning.`,
    need(CORE, "get_help_record", "any_prefix_is_slash = False", "option help record", "help_record"),
    need(
      CORE,
      "handle_parse_result",
      "value, source = self.consume_value(ctx, opts)",
      "parameter handle parsed value",
      "def (handle_parse|process_value|consume)",
    ),
  ),
  {
    name: "review",
    kind: "review",
    text: "Review the uncommitted changes.",
    change(world) {
      for (const name of ["types", "utils", "parser", "termui", "decorators", "core"])
        replace(world, `src/click/${name}.py`, /t\.Optional\[(\w+)\]/g, '"$1 | None"');
      replace(world, UTILS, "if total_length > max_length:  # too long", "if total_length < max_length:  # too long");
    },
    changedFiles: (cwd) =>
      execFileSync("git", ["diff"], { cwd, encoding: "utf8" })
        .split(/^diff --git a\//m)
        .slice(1)
        .map((part) => ({ path: part.split(" ")[0], lastLine: part.match(/^@@.*?@@/gm).at(-1) })),
    *steps({ see, seeDiff }) {
      yield* seeDiff();
      yield* see(
        need(
          UTILS,
          "make_default_short_help",
          'return " ".join(words[:i]) + "..."',
          "make_default_short_help",
          "def make_default_short_help",
        ),
      );
    },
    answer: `1. high: the length test of make_default_short_help in ${UTILS} is reversed.`,
  },
  fix(
    "fix, verbose tests",
    "An open integer range clamps to the wrong value. Fix it.",
    "PYTHONPATH=src python -m pytest -v",
    need(TYPES, "_clamp", "return bound - dir", "integer range clamp open", "clamp"),
    ["return bound + dir", "return bound - dir", "return bound * dir"],
  ),
  fix(
    "fix, quiet tests",
    `An option with multiple values does not split its environment variable. Fix it in ${CORE}.`,
    "PYTHONPATH=src python -m pytest -q",
    need(
      CORE,
      "value_from_envvar",
      "value_depth = (self.nargs != 1)",
      "option value from envvar split multiple",
      "split_envvar",
    ),
    [
      "(self.nargs != 1) + bool(self.multiple)",
      "(self.nargs != 1) * bool(self.multiple)",
      "(self.nargs != 1) - bool(self.multiple)",
    ],
  ),
];
