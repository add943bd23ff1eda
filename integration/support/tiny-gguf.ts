// Builds a tiny, deterministic llama-architecture GGUF that real Ollama and llama-server load.
// Attention and FFN weights are zero, so the model is a lookup table: last token -> next token.
// The chat templates end the prompt with a marker token, and the marker picks the reply:
//   tools offered and the last message is the user's -> one fixed tool call, then EOS
//   thinking on -> a fixed thought, then `reply`;  otherwise -> `reply`, then EOS
//   `loop` template -> " tick tock" for ever (for abort, length and queue tests)
// Prompt text costs one token per byte. Tool calls and thinking are wired up for Ollama only.

const DIM = 64;
const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE] = [1, 2, 3, 4, 6];

export interface Template {
  tools?: boolean;
  thinking?: boolean;
  loop?: boolean;
}

export interface Weights {
  name?: string;
  contextLength?: number;
  reply?: string;
  toolCall?: { name: string; arguments: object };
}

/** Go template for an Ollama Modelfile. Ollama derives the capabilities from its text. */
function ollamaTemplate({ tools = true, thinking = false, loop = false }: Template): string {
  // Ollama learns the tool-call tag from the first text inside `if .ToolCalls`.
  const calls = `{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}`;
  const thought = `{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}`;
  const say = loop ? "<|loop|>" : thinking ? "{{ if .Think }}<|ponder|>{{ else }}<|say|>{{ end }}" : "<|say|>";
  return [
    tools ? "{{ if .Tools }}tools: {{ .Tools }}\n{{ end }}" : "",
    `{{ $last := "" }}{{ range .Messages }}{{ $last = .Role }}{{ .Role }}: `,
    `${thinking ? thought : ""}{{ .Content }}${tools ? calls : ""}\n{{ end }}`,
    tools ? `{{ if and .Tools (eq $last "user") }}<|call|>{{ else }}${say}{{ end }}` : say,
  ].join("");
}

export function modelfile(ggufPath: string, { numCtx, ...template }: Template & { numCtx?: number } = {}): string {
  const ctx = numCtx ? `PARAMETER num_ctx ${numCtx}\n` : "";
  return `FROM ${ggufPath}\nTEMPLATE """${ollamaTemplate(template)}"""\nPARAMETER num_thread 1\n${ctx}`;
}

const JINJA = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}<|say|>";

/** Returns the GGUF file as a Buffer. Different `name`s give different blobs, hence separate loads. */
export function tinyGguf({
  name = "tiny",
  contextLength = 32768,
  reply = "Hello from tiny.",
  toolCall = { name: "read", arguments: { path: "hello.txt" } },
}: Weights = {}): Buffer {
  const vocab = [
    ["<unk>", UNKNOWN],
    ["<s>", CONTROL],
    ["</s>", CONTROL],
  ];
  for (let b = 0; b < 256; b++) vocab.push([`<0x${b.toString(16).toUpperCase().padStart(2, "0")}>`, BYTE]);
  vocab.push(["▁", NORMAL]);
  const EOS = 2;
  const next = new Map<number, number>();
  const add = (text: string, type: number): number => {
    if (vocab.some(([t]) => t === text)) throw new Error(`A piece may occur only once: ${text}`);
    return vocab.push([text, type]) - 1;
  };
  const chain = (marker: string, pieces: string[], end?: number): number => {
    const ids = [add(marker, USER_DEFINED), ...pieces.map((p) => add(p.replaceAll(" ", "▁"), NORMAL))];
    for (const [index, id] of ids.entries()) next.set(id, ids[index + 1] ?? end ?? ids[1]);
    return ids[1];
  };
  const firstWord = chain("<|say|>", reply.match(/\s*\S+/g), EOS);
  chain("<|ponder|>", ["<think>", "Pondering.", "</think>"], firstWord);
  const args = ` "arguments": ${JSON.stringify(toolCall.arguments)}}`;
  chain("<|call|>", ["<tool_call>", `{"name": "${toolCall.name}",`, args, "</tool_call>"], EOS);
  chain("<|loop|>", [" tick", " tock"]); // two tokens: Ollama cuts off a stream that repeats one
  if (next.size >= DIM) throw new Error("The reply has too many words");

  // Each scripted token owns one dimension. All others share dimension 0, which leads to EOS.
  const embedding = new Float32Array(vocab.length * DIM);
  const output = new Float32Array(vocab.length * DIM);
  const scripted = [...next.keys()];
  vocab.forEach((_, id) => {
    const dim = scripted.indexOf(id) + 1;
    embedding[id * DIM + dim] = 1;
    output[(next.get(id) ?? EOS) * DIM + dim] = 10;
  });
  const ones = (tensor) => [tensor, [DIM], new Float32Array(DIM).fill(1)];
  const zeros = (tensor) => [`blk.0.${tensor}.weight`, [DIM, DIM], new Float32Array(DIM * DIM)];
  const tensors = [
    ["token_embd.weight", [DIM, vocab.length], embedding],
    ["output.weight", [DIM, vocab.length], output],
    ...["output_norm.weight", "blk.0.attn_norm.weight", "blk.0.ffn_norm.weight"].map(ones),
    ...["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map(zeros),
  ];

  const raw = (typed) => Buffer.from(typed.buffer);
  const u32 = (n: number): Buffer => raw(Uint32Array.of(n));
  const u64 = (n: number): Buffer => raw(BigUint64Array.of(BigInt(n)));
  const f32 = (n: number): Buffer => raw(Float32Array.of(n));
  const str = (s: string): Buffer => Buffer.concat([u64(Buffer.byteLength(s)), Buffer.from(s)]);
  const TYPES = { u32: [4, u32], i32: [5, u32], f32: [6, f32], bool: [7, (b) => Buffer.of(+b)], str: [8, str] };
  const entry = ([key, type, value]) => {
    const [code, encode] = TYPES[type];
    return Array.isArray(value)
      ? [str(key), u32(9), u32(code), u64(value.length), ...value.map((v) => encode(v))]
      : [str(key), u32(code), encode(value)];
  };
  const metadata = [
    ["general.architecture", "str", "llama"],
    ["general.name", "str", name],
    ["general.file_type", "u32", 0],
    ["llama.context_length", "u32", contextLength],
    ["llama.embedding_length", "u32", DIM],
    ["llama.feed_forward_length", "u32", DIM],
    ["llama.block_count", "u32", 1],
    ["llama.attention.head_count", "u32", 1],
    ["llama.attention.head_count_kv", "u32", 1],
    ["llama.attention.layer_norm_rms_epsilon", "f32", 1e-5],
    ["llama.rope.dimension_count", "u32", DIM],
    ["llama.vocab_size", "u32", vocab.length],
    ["tokenizer.ggml.model", "str", "llama"],
    ["tokenizer.ggml.tokens", "str", vocab.map(([text]) => text)],
    ["tokenizer.ggml.scores", "f32", vocab.map(() => 0)],
    ["tokenizer.ggml.token_type", "i32", vocab.map(([, type]) => type)],
    ["tokenizer.ggml.unknown_token_id", "u32", 0],
    ["tokenizer.ggml.bos_token_id", "u32", 1],
    ["tokenizer.ggml.eos_token_id", "u32", EOS],
    ["tokenizer.ggml.add_space_prefix", "bool", false],
    ["tokenizer.chat_template", "str", JINJA],
  ];

  let offset = 0; // every tensor's size is a multiple of the 32-byte alignment
  const infos = tensors.flatMap(([tensor, dims, data]) => {
    const info = [str(tensor), u32(dims.length), ...dims.map(u64), u32(0), u64(offset)];
    offset += data.byteLength;
    return info;
  });
  const counts = [u32(3), u64(tensors.length), u64(metadata.length)];
  const head = Buffer.concat([Buffer.from("GGUF"), ...counts, ...metadata.flatMap(entry), ...infos]);
  return Buffer.concat([head, Buffer.alloc(-head.length & 31), ...tensors.map(([, , data]) => raw(data))]);
}
