// Ollama's native API, scripted, for what the tiny model on a real Ollama cannot show.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";

export const say = (content, last = {}) => [{ message: { content } }, { done: true, done_reason: "stop", ...last }];

/**
 * `models` maps each name to its capabilities, and `ollama.extras` a name to more fields of its entries. A reply is a list
 * of chunks, { status, body }, or a function to one. With `ollama.headers`, requests without them are refused.
 */
export async function fakeOllama(t, models) {
  const ollama = { models, version: "0.40.4", extras: {}, headers: {}, loaded: [], chats: [], paths: [], replies: [] };
  const pages = {
    "/api/version": () => ({ version: ollama.version }),
    "/api/ps": () => ({ models: ollama.loaded }),
    "/api/tags": () => ({
      models: Object.keys(models).map((name) => ({ name, digest: name, ...ollama.extras[name] })),
    }),
    "/api/show": ({ model }) => ({
      capabilities: models[model],
      model_info: { "general.architecture": "x", "x.context_length": 262_144 },
      ...ollama.extras[model],
    }),
  };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await readText(request)) || "{}");
    if (Object.entries(ollama.headers).some(([name, value]) => request.headers[name] !== value))
      return response.writeHead(401).end();
    ollama.paths.push(request.url);
    const page = pages[request.url];
    if (request.url !== "/api/chat") return response.writeHead(page ? 200 : 404).end(JSON.stringify(page?.(body)));
    if (body.messages.length === 0) return response.end("{}");
    ollama.chats.push({ ...body, closed: once(response, "close") });
    let reply = ollama.replies.shift() ?? say("ok");
    if (typeof reply === "function") reply = await reply(body);
    if (reply.status) return response.writeHead(reply.status).end(reply.body);
    // Byte by byte, so that characters are split.
    for (const byte of Buffer.from(reply.map((chunk) => `${JSON.stringify(chunk)}\n`).join("")))
      response.write(Buffer.of(byte));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(ollama, { origin: `http://127.0.0.1:${server.address().port}` });
}
