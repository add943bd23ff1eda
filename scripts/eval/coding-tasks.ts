// Small coding tasks. Each has one source file, and a test that fails until the task is done.
export interface CodingTask {
  id: string;
  task: string;
  /** The text of `lib.js`. */
  source: string;
  /** The text of `test.js`. */
  test: string;
}

const codingTask = (id: string, request: string, source: string[], assertions: string[]): CodingTask => ({
  id,
  task: `${request} The code is in lib.js, and \`node test.js\` tests it.`,
  source: `${source.join("\n")}\n`,
  test: ['const assert = require("node:assert");', 'const lib = require("./lib.js");', ...assertions, ""].join("\n"),
});

export const CODING_TASKS: CodingTask[] = [
  codingTask(
    "wrong-operator",
    "Fix `add`, which subtracts.",
    ["exports.add = (a, b) => a - b;"],
    ["assert.strictEqual(lib.add(2, 3), 5);"],
  ),
  codingTask(
    "off-by-one",
    "Fix `sum`, which skips the first number.",
    [
      "exports.sum = (numbers) => {",
      "  let total = 0;",
      "  for (let i = 1; i < numbers.length; i++) total += numbers[i];",
      "  return total;",
      "};",
    ],
    ["assert.strictEqual(lib.sum([4, 5]), 9);"],
  ),
  codingTask(
    "empty-input",
    "Make `average` return 0 for an empty list.",
    ["exports.average = (numbers) => numbers.reduce((a, b) => a + b, 0) / numbers.length;"],
    ["assert.strictEqual(lib.average([]), 0);", "assert.strictEqual(lib.average([2, 4]), 3);"],
  ),
  codingTask(
    "new-function",
    "Add `isOdd` beside `isEven`.",
    ["exports.isEven = (n) => n % 2 === 0;"],
    ["assert.deepStrictEqual([3, 4, -3].map(lib.isOdd), [true, false, true]);", "assert.ok(lib.isEven(2));"],
  ),
  codingTask(
    "numeric-sort",
    "Fix `ascending`, which puts 10 before 9.",
    ["exports.ascending = (numbers) => [...numbers].sort();"],
    ["assert.deepStrictEqual(lib.ascending([10, 9, 1]), [1, 9, 10]);"],
  ),
  codingTask(
    "replace-all",
    "Make `slug` replace every space, not only the first.",
    ['exports.slug = (title) => title.toLowerCase().replace(" ", "-");'],
    ['assert.strictEqual(lib.slug("A Long Title"), "a-long-title");'],
  ),
  codingTask(
    "rename",
    "Rename `sq` to `square` everywhere.",
    ["exports.sq = (n) => n * n;", "exports.cube = (n) => exports.sq(n) * n;"],
    ["assert.deepStrictEqual([lib.sq, lib.square(3), lib.cube(2)], [undefined, 9, 8]);"],
  ),
  codingTask(
    "find-the-cause",
    "The test fails. Find out why, and fix the code.",
    ["exports.clamp = (n, low, high) => Math.min(low, Math.max(n, high));"],
    ["assert.deepStrictEqual([-1, 3, 9].map((n) => lib.clamp(n, 0, 5)), [0, 3, 5]);"],
  ),
];
