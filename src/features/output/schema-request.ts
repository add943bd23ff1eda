/** Has the server hold a reply to a JSON Schema. */
import { NATIVE_OLLAMA } from "../../kernel/native-ollama.ts";

export function canHoldToSchema(api: string | undefined): boolean {
  return api === NATIVE_OLLAMA || api === "openai-completions";
}

export function withoutTools(payload: unknown): Record<string, unknown> {
  const { tools: _tools, tool_choice: _choice, ...rest } = payload as Record<string, unknown>;
  return rest;
}

/** The tools go, since a server cannot both hold the reply and let it be a call. */
export function heldToSchema(payload: unknown, api: string | undefined, schema: unknown): Record<string, unknown> {
  const rest = withoutTools(payload);
  if (api === NATIVE_OLLAMA) return { ...rest, format: schema };
  return { ...rest, response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema } } };
}
