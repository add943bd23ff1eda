import { importTests, startsGitOften } from "../support/groups.ts";

await importTests("logic", (name) => !startsGitOften(name));
