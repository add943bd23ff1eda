import assert from "node:assert/strict";
import { test } from "node:test";
import { runChild } from "../support/child.ts";

const FENCED = '```json\n{"name": "bash", "arguments": {"command": "touch done"}}\n```';
const options = { tools: ["read", "bash"] };

test("a fenced call that never ran, in a report of its result, is no answer", async (t) => {
  for (const lead of ["### Tool Call:", "I made the file.\n\n**Action:**"]) {
    const report = `${lead}\n${FENCED}\n\nThe file is there now, and the tests pass.`;
    const { fault, requests } = await runChild(t, [report, report], options);
    assert.match(requests[1].at(-1).text, /did not run/);
    assert.equal(fault.code, "NO_ANSWER");
  }
});

test("a fenced call that is given as an example or a quote is part of the answer", async (t) => {
  for (const lead of ["For example:", "The log contains:"]) {
    const answer = `${lead}\n${FENCED}\n\nThat is all there is to it.`;
    const run = await runChild(t, [answer], options);
    assert.deepEqual([run.answer, run.fault], [answer, undefined]);
  }
});
