/** Failures, and their one format. The closed set of codes is part of the public types. */

import type { ErrorCode } from "./api/index.js";

/** `message` gives the cause, then the fix. */
export interface Fault {
  code: ErrorCode;
  message: string;
}

/** How a stage of a run gives up. The run catches it, so that no caller sees it thrown. */
export class Failure extends Error implements Fault {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Plain data for anything thrown. What no stage foresaw gets the code `otherwise`. */
export function faultOf(error: unknown, otherwise: ErrorCode = "CHILD_CRASHED"): Fault {
  return { code: error instanceof Failure ? error.code : otherwise, message: messageOf(error) };
}

export function formatFault({ code, message }: Fault, role: string, model?: string): string {
  return `[${code}] ${role}${model ? ` on ${model}` : ""}: ${message}`;
}
