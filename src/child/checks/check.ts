/** The shape of a check on a child's final answer. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Fault } from "../../errors.ts";
import type { Child } from "../child.ts";

export interface Answer {
  /** Without the thinking. */
  text: string;
  thought: boolean;
}

export interface Finding {
  /** What to tell the model, which then gets one turn to do better. */
  feedback?: string;
  /** The model gets that turn again whenever it has done useful work since. */
  repeatable?: boolean;
  /** What holds if there is no such turn, or none is left: the answer with this text, or a failure with it as the partial answer. */
  text?: string;
  error?: Fault;
}

/** Undefined passes the answer as it is. */
export type AnswerCheck = (answer: Answer, child: Child, ctx: ExtensionContext) => Promise<Finding | undefined>;
