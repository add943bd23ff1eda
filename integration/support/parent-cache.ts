// A parent on a real server, with a delegation between two of its turns. The tiny models cannot write the call, so /sub makes it.
let filler = 0;

/** Starts a parent with a conversation of at least this many tokens. */
export async function delegateAfter(world, model, role, tokens) {
  const pi = world.start(["--model", model, "--no-tools", "--system-prompt", "Be brief."]);
  await pi.prompt(`${filler++} ${"x".repeat(tokens)}`); // the tiny models spend a token on each byte
  return { pi, ...(await delegateAgain(pi, role)) };
}

/** Of the `total` tokens in the parent's request before the delegation, `reread` were not cached in its next one. */
export async function delegateAgain(pi, role) {
  const { input, cacheRead } = pi.messages("assistant").at(-1).usage;
  const from = pi.events.length;
  await pi.command(`/sub ${role} Go.`);
  const { message } = await pi.event((event) => event.type === "message_end" && event.message.role === "custom", from);
  if (message.details.error) throw new Error(message.content);
  await pi.prompt("Go on.");
  const total = input + cacheRead;
  return { total, reread: Math.max(0, total - pi.messages("assistant").at(-1).usage.cacheRead) };
}
