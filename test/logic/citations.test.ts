import assert from "node:assert/strict";
import { test } from "node:test";
import { calling, runChild } from "../support/child.ts";

const filler = (count) => Array.from({ length: count }, (_, step) => `    step(${step})`).join("\n");
const files = {
  "app/core/dates.py": `import re\n\ndef parse_date(text):\n${filler(30)}\n    check_zone(text)\n\ndef format_date(day):\n${filler(4)}\n`,
  "app/core/util.py": "LIMIT = size('dist/bundle.js')\n",
  "app/web/util.py": "def slug():\n    pass\n",
  "pages/[id]/view.tsx": "export const View = () => null;\n",
};
const DATES = "app/core/dates.py";
const options = {
  files,
  grounded: true,
  tools: ["code_search", "read"],
  task: "Where is the date parsed, and what is the LIMIT?",
};

test("citations that hold, and what is no citation, pass as they are", async (t) => {
  for (const answer of [
    `- ${DATES}:3 - \`parse_date\` reads it\n- ./${DATES}:20 - parse_date\n- **${DATES}:3-34**: calls \`check_zone\``,
    `\`format_date()\` is defined in \`${DATES}\`, line 36. See dates.py, and pages/[id]/view.tsx:1.`,
    `1. [high] ${DATES}:34 - the zone is not checked - call \`require_zone\` first`,
    `- ${DATES}:3 - PostgreSQL dates, via os.path, \`re.match\`, Node.js and TCP/IP, e.g. on localhost:8080 or example.com:443`,
    "I found nothing. There is no app/zones.py, and I searched for `zone.py` too.",
    "No issues found.",
    `1. Create \`app/core/zones.py\`.\n2. Import it in ${DATES}:1.\n3. Fill app/core/zones.py.\n4. tests/test_zones.py (new)`,
    `Add \`parse_zone\` in ${DATES}:3.\n\nNew files:\n- app/zones.py`,
    "See https://example.com/docs/guide.html:12 and [the source](https://example.com/a/b.py#L3).",
    "It writes dist/bundle.js, and matches `src/**/*.ts`.\n```js\nimport a from './made/up.js';\n```",
  ]) {
    const run = await runChild(t, [answer], options);
    assert.deepEqual([run.answer, run.fault, run.requests.length], [answer, undefined, 1]);
  }
});

test("a file and a symbol that a diff has deleted can be cited", async (t) => {
  const task = `Review:\n--- a/app/old.py\n+++ /dev/null\n-def gone():\n--- a/${DATES}\n+++ b/${DATES}\n-def removed_helper():`;
  const answer = `- app/old.py:1 - \`gone\` is still used\n- ${DATES}:3 - \`removed_helper\` is still called`;
  assert.equal((await runChild(t, [answer], { ...options, task })).answer, answer);
});

test("a slip with one obvious reading is mended without another turn", async (t) => {
  for (const [typed, mended] of [
    ["app/core/date.py:3 - parse_date", `${DATES}:3 - parse_date`],
    ["app/dates.py:3", `${DATES}:3`],
    ["dates.py:3", `${DATES}:3`],
    [`/home/user/${DATES}:3`, `${DATES}:3`],
    [`${DATES}:1 - \`parse_date\``, `${DATES}:3 - \`parse_date\``],
    [`\`${DATES}\` at line 900: format_date`, `\`${DATES}\` at line 36: format_date`],
    [`**${DATES}**:33 - \`format_date\``, `**${DATES}**:36 - \`format_date\``],
    [`Path - ${DATES}, Line - 900: format_date`, `Path - ${DATES}, Line - 36: format_date`],
    [`${DATES}:36-60`, `${DATES}:36-40`],
    [`It is in ${DATES}. See \`format_date\` at line 33.`, `It is in ${DATES}. See \`format_date\` at line 36.`],
  ]) {
    const run = await runChild(t, [typed], options);
    assert.deepEqual([run.answer, run.requests.length], [mended, 1]);
  }
});

test("a wrong path in the project is not mended to a file of that name at its top", async (t) => {
  const cite = (root) => `${root}/src/index.js:1`;
  const { fault } = await runChild(t, [cite, cite], { ...options, files: { ...files, "index.js": "start();\n" } });
  assert.match(`${fault?.code} ${fault?.message}`, /^UNGROUNDED .*there is no such file/);
});

test("the rest gets one turn, and what still fails is marked", async (t) => {
  const good = `- ${DATES}:3 - parse_date`;
  for (const [bad, marked] of [
    ["`lib/calendar.py:7`", "`lib/calendar.py:7` [unverified: there is no such file]"],
    ["Change lib/calendar.py.", "Change lib/calendar.py [unverified: there is no such file]."],
    [`${DATES}:41`, `${DATES}:41 [unverified: the file has 40 lines]`],
    [`${DATES}:3 - \`to_utc\``, `${DATES}:3 [unverified: \`to_utc\` is not in that file] - \`to_utc\``],
    [
      `It is ${DATES} and the function is to_utc.`,
      `It is ${DATES} [unverified: \`to_utc\` is not in that file] and the function is to_utc.`,
    ],
  ]) {
    const answer = `${good}\n${bad}`;
    const run = await runChild(t, [answer, answer], options);
    assert.match(run.requests[1].at(-1).text, /^These places in your answer are wrong:\n- \S+\.py/);
    assert.deepEqual([run.answer, run.fault], [`${good}\n${marked}`, undefined]);
  }
  const corrected = await runChild(t, ["lib/calendar.py:7", calling("read", { path: DATES }), good], options);
  assert.deepEqual([corrected.answer, corrected.fault], [good, undefined]);
});

test("a line and a symbol of a file that was shown, given with the folder of its namesake, are mended", async (t) => {
  const mixed = "app/core/util.py:1 - `slug`";
  const shown = await runChild(t, [mixed], { ...options, task: "Where is the slug made?" });
  assert.equal(shown.answer, "app/web/util.py:1 - `slug`");
  const unseen = await runChild(t, [mixed, mixed], { ...options, tools: ["read"] });
  assert.equal(unseen.fault.code, "UNGROUNDED");
});

test("a mistyped folder is mended, also if a header of the same name was shown", async (t) => {
  const files = { "src/net/security.c": "int enable_privilege() {}", "src/net/security.h": "int enable_privilege();" };
  const run = await runChild(t, ["src_net/security.c:1"], { ...options, files, task: "Who enables the privilege?" });
  assert.equal(run.answer, "src/net/security.c:1");
});

test("a name that fits several files is not guessed", async (t) => {
  const { fault } = await runChild(t, ["util.py:1", "util.py:1"], { ...options, tools: ["read"] });
  assert.match(fault.message, /several files have such a name/);
  const named = await runChild(t, ["util.py:1 - `slug`"], { ...options, tools: ["read"] });
  assert.equal(named.answer, "app/web/util.py:1 - `slug`");
});

test("if nothing holds, the run is UNGROUNDED, with the best places as its partial answer", async (t) => {
  const answer = "It is in lib/calendar.py:7.";
  const { fault } = await runChild(t, [answer, answer], options);
  assert.equal(fault.code, "UNGROUNDED");
  assert.match(fault.partial, /no model has confirmed:\n- app\/core\/dates\.py:3 - parse_date/);
  assert.equal((await runChild(t, [answer], { ...options, grounded: false })).answer, answer);
});

test("a model that is caught guessing, and fits its guess to the hints without a look, is UNGROUNDED", async (t) => {
  const blind = { ...options, tools: ["read"] };
  const [guess, fitted] = ["lib/dates.py:90 is unsafe.", `${DATES}:40 is unsafe.`];
  const { fault, requests } = await runChild(t, [guess, fitted], blind);
  assert.match(requests[1].at(-1).text, /not seen any file yet/);
  assert.match(`${fault.code} ${fault.message}`, /^UNGROUNDED .*never opened that file/);

  const looked = await runChild(t, [guess, calling("read", { path: DATES }), fitted], blind);
  const given = await runChild(t, [guess, fitted], { ...blind, task: "Review:\n```\nstep(3)\n```" });
  for (const run of [looked, given]) assert.deepEqual([run.answer, run.fault], [fitted, undefined]);
});
