/** Every way in which a run can fail. A declaration file, because the code API's public types include it. */
export type ErrorCode =
  | "BAD_CALL"
  | "ROLE_INVALID"
  | "MODEL_NOT_FOUND"
  | "AUTH_FAILED"
  | "SERVER_UNREACHABLE"
  | "PROVIDER_ERROR"
  | "CONTEXT_OVERFLOW"
  | "ANSWER_CUT"
  | "NO_ANSWER"
  | "UNGROUNDED"
  | "CHECK_FAILED"
  | "LOOP"
  | "TURN_LIMIT"
  | "TIMEOUT"
  | "ABORTED"
  | "CHILD_CRASHED"
  | "ISOLATION_FAILED";
