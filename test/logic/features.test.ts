import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { lintRules, needs, RULES_FILE } from "../../scripts/features.ts";
import { ROOT } from "../support/pi.ts";

test("every folder is in the list, and the lint rules follow the manifests", () => {
  const folders = readdirSync(join(ROOT, "src/features")).filter((name) => name !== "index.ts");
  assert.deepEqual([...needs.keys()].sort(), folders.sort());
  assert.equal(readFileSync(RULES_FILE, "utf8"), lintRules(), "Run `npm run format`.");
});

test("each feature comes after those that it needs, so no two need each other", () => {
  const order = [...needs.keys()];
  for (const [name, needed] of needs) {
    for (const other of needed) assert.ok(order.indexOf(other) < order.indexOf(name), `${name} needs ${other}`);
  }
});

test("the example in CONTRIBUTING.md is a whole feature as it stands in src/", () => {
  const page = readFileSync(join(ROOT, "CONTRIBUTING.md"), "utf8");
  const folder = join(ROOT, "src/features/nudge");
  for (const name of readdirSync(folder)) assert.ok(page.includes(readFileSync(join(folder, name), "utf8")), name);
});
