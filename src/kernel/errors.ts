/** The errors of a run, and their one format. */
import type { ErrorCode } from "./error-codes.js";

/** An error as plain data, which can be stored or sent. `message` gives the cause, then the fix. */
export interface ErrorData {
  code: ErrorCode;
  message: string;
}

/** A stage of a run throws this to give up. The pipeline catches it, so a run's caller never sees it thrown. */
export class RunError extends Error implements ErrorData {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** An error that no stage expected gets the code CHILD_CRASHED. */
export function toErrorData(error: unknown): ErrorData {
  return { code: error instanceof RunError ? error.code : "CHILD_CRASHED", message: messageOf(error) };
}

export function formatError({ code, message }: ErrorData, role: string, model?: string): string {
  return `[${code}] ${role}${model ? ` on ${model}` : ""}: ${message}`;
}
