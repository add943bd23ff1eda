/** An edit on trial. It is taken back unless it is kept, also if the child is stopped meanwhile. */
import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";

export interface Trial {
  /** Call it once the edit is made. */
  begin(): void;
  keep(): void;
  takeBack(): void;
}

/** Call it before the edit is made. */
export function prepareTrial(file: string): Trial {
  const [before, { atime, mtime }] = [readFileSync(file), statSync(file)];
  let edited: Buffer | undefined;
  const keep = (): void => {
    edited = undefined;
    process.off("exit", takeBack);
  };
  const takeBack = (): void => {
    // What someone else has saved since is not ours to take back.
    if (edited && statSync(file, { throwIfNoEntry: false }) && readFileSync(file).equals(edited)) {
      writeFileSync(file, before);
      utimesSync(file, atime, mtime);
    }
    keep();
  };
  return {
    begin() {
      edited = readFileSync(file);
      process.prependListener("exit", takeBack);
    },
    keep,
    takeBack,
  };
}
