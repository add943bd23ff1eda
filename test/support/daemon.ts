// A command that leaves a daemon behind, in a session of its own. The daemon starts one process after another, up to 1,000,
// and lists them in ~/daemon-pids. The command returns once there is one.
const LOOP = "for _ in $(seq 1000); do sleep 120 & echo $! >>~/daemon-pids; sleep 0.002; done";
export const BUSY_DAEMON = `setsid sh -c '${LOOP}' >/dev/null 2>&1 & until [ -s ~/daemon-pids ]; do sleep 0.01; done`;
