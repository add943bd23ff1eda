// Plain JavaScript with no imports: Node runs no TypeScript from node_modules, and the caller's copy of this package is
// not the one that Pi has loaded. It only finds that one.

async function door() {
  const open = globalThis[Symbol.for("pi-subagent.doors")]?.at(-1);
  if (open) return open();
  throw new Error("no Pi session has pi-subagent loaded. Call it after `session_start` or `session.bindExtensions()`.");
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

export async function listRoles() {
  return (await door()).listRoles();
}

export function startSubagent(options) {
  let handle;
  const started = door()
    .then((opened) => opened.start(options))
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
