/** Tells source code from what only surrounds it: tests, docs, data, copies and generated files. */

export type FileKind = "source" | "test" | "docs" | "data" | "copy";

const NEVER_SOURCE =
  /(\.min\.\w+|\.(map|lock|snap|svg|po|pot|mo|png|jpe?g|gif|ico|pdf|zip|gz|jar|woff2?|ttf|pyc|so|o|a)|[-.]lock\.(json|yaml)|(^|\/)go\.sum)$/i;
const GENERATED_HEADER =
  /^\W*(.*@generated|(this (file|code) (is|was|has been) |code )?(auto-?|automatically )?generated (by|from|with|file|code|automatically)\b|.*generated.*do not (edit|modify))/im;
const MINIFIED_LINE_LENGTH = 500;

/** The first match decides. */
const KINDS: [FileKind, RegExp][] = [
  ["copy", /(^|\/)(dist|vendor|vendored|_vendor|third[-_]?party|externals?)\/|^(build|out|target)\/|\.egg-info\//i],
  [
    "test",
    /(^|\/)(tests|__tests__|specs?|testdata|fixtures|e2e|benchmarks?)\/|^test(ing)?\/|(^|\/)src\/test\/|(^|\/)test_[^/]*$|[._-](test|spec)\.\w+$/i,
  ],
  ["test", /[a-z]Tests?\.\w+$/],
  ["docs", /(^|\/)(docs?|examples?|samples?)\/|\.(md|mdx|rst|txt|adoc|ipynb)$|(^|\/)[A-Z_-]+$/],
  ["data", /\.(json|jsonl|ya?ml|toml|ini|cfg|xml|csv|tsv|html|css|log|d\.ts|pyi)$/i],
];

export function kindOf(path: string): FileKind {
  return KINDS.find(([, pattern]) => pattern.test(path))?.[0] ?? "source";
}

export function isSkippedName(path: string): boolean {
  return NEVER_SOURCE.test(path);
}

export function isGenerated(path: string, text: string): boolean {
  if (kindOf(path) === "docs") return false; // prose has long lines, and may speak of generated code
  const isMinified = text.length > 5000 && text.length / text.split("\n").length > MINIFIED_LINE_LENGTH;
  return isMinified || GENERATED_HEADER.test(text.split("\n", 6).join("\n").slice(0, 600));
}
