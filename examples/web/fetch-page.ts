/** A tool that gives a web page as plain text, with its links. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const TIMEOUT_MS = 30_000;
const MAX_HTML = 2_000_000;
const MAX_TEXT = 20_000;

export default function fetchPage(pi: ExtensionAPI): void {
  pi.registerTool({
    name: "fetch_page",
    label: "fetch page",
    description: "Get a web page as text.",
    parameters: Type.Object({ url: Type.String() }),

    async execute(_id, { url }, signal) {
      if (!/^https?:\/\//i.test(url)) throw new Error("Give a URL that starts with http:// or https://.");
      const timeout = AbortSignal.timeout(TIMEOUT_MS);
      const response = await fetch(url, { signal: signal ? AbortSignal.any([signal, timeout]) : timeout });
      if (!response.ok) throw new Error(`${url} answered with status ${response.status}.`);
      const body = (await response.text()).slice(0, MAX_HTML);
      const text = response.headers.get("content-type")?.includes("html") ? plainText(body, response.url) : body;
      const shown = text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}\n[The rest of the page is cut.]` : text;
      return { content: [{ type: "text", text: shown }], details: undefined };
    },
  });
}

/** Rough, so that the example needs no package. */
function plainText(html: string, base: string): string {
  return html
    .replace(/<(script|style|svg)\b.*?(<\/\1>|$)/gis, " ")
    .replace(/<a\b[^<>]*\bhref="([^"#]+)[^<>]*>/gi, (_tag, link) => ` (${URL.parse(link, base) ?? link}) `)
    .replace(/<[^<>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}
