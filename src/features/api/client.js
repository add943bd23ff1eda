// Plain JavaScript with no imports: Node runs no TypeScript from node_modules, and the caller's copy of this package is
// not the copy that Pi has loaded. This file only finds the loaded copy's service.

async function findService(session) {
  // Copies of this file from earlier releases look for this name too.
  const openers = globalThis[Symbol.for("pi-subagent.doors")] ?? [];
  const open = openers.findLast(({ sessionManager }) => !session || sessionManager === session.sessionManager);
  if (open) return open();
  const cause = session ? "this session has ended, or lacks pi-subagent" : "no Pi session has pi-subagent loaded";
  throw new Error(`${cause}. Call it after \`session_start\` or \`session.bindExtensions()\`.`);
}

function refused({ message }) {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
  const result = {
    ok: false,
    error: { code: "BAD_CALL", message },
    partial: "",
    notes: [],
    run: "",
    role: "",
    turns: 0,
    usage,
  };
  return { status: "failed", result, send() {}, stop() {} };
}

export async function listRoles(options) {
  return (await findService(options?.session)).listRoles();
}

export function startSubagent(options) {
  let handle;
  const started = findService(options?.session)
    .then((service) => service.start(options))
    .catch(refused);
  void started.then((real) => {
    handle = real;
  });
  return {
    get status() {
      return handle?.status ?? "queued";
    },
    result: started.then(({ result }) => result),
    send: (message) => void started.then((real) => real.send(message)),
    stop: () => void started.then((real) => real.stop()),
  };
}

export function runSubagent(options) {
  return startSubagent(options).result;
}
