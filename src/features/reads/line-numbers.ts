/** Numbers what `read` returns, so that the model can cite it. */

/** Pi's own last line, which says how to read on. */
export const NOTICE = /(\n\n\[[^\n]*Use offset=\d+ to continue\.\])?$/;

/** Each digit is a token, so an empty line gets none. */
export function numbered(lines: string[], first: number): string {
  return lines.map((line, at) => (line === "" ? "" : `${first + at}: ${line}`)).join("\n");
}

export function withLineNumbers(text: string, first: number): string {
  const { index, 0: notice = "" } = NOTICE.exec(text) ?? {};
  const code = notice ? text.slice(0, index) : text.replace(/\n$/, "");
  return numbered(code.split("\n"), first) + notice;
}
