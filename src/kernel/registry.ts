/** The features that are installed, and the loading of their parts. */

import { load } from "./concurrency.ts";
import type { Feature, Part } from "./feature.ts";
import { normalizeName } from "./text/names.ts";

let installed: Feature[] = [];
let reserved: string[] = [];

/** `reservedKeys` are role keys that must never be ignored. A role that has one is invalid unless a feature provides it. */
export function registerFeatures(list: Feature[], reservedKeys: string[]): void {
  const ordered = new Set<Feature>();
  const add = (name: string): void => {
    const feature = list.find((one) => one.name === name);
    if (!feature) throw new Error(`The feature "${name}" is needed by another, and is not in the list.`);
    if (ordered.has(feature)) return;
    feature.needs?.forEach(add);
    ordered.add(feature);
  };
  for (const { name } of list) add(name);
  installed = [...ordered];
  reserved = reservedKeys;
}

/** Each comes after those that it needs. */
export function features(): readonly Feature[] {
  return installed;
}

export function isKeyOfAbsentFeature(key: string): boolean {
  const isKey = (name: string): boolean => normalizeName(name) === normalizeName(key);
  return reserved.some(isKey) && !installed.some(({ keys = {} }) => Object.keys(keys).some(isKey));
}

/** Loads the part that `pick` selects from each feature, if it applies to `subject`. */
export async function loadParts<Code, Subject extends unknown[] = []>(
  pick: (feature: Feature) => Part<Code, Subject> | undefined,
  ...subject: Subject
): Promise<Code[]> {
  const parts = installed.flatMap((feature) => pick(feature) ?? []);
  const loaded: Code[] = [];
  for (const part of parts) if (!part.when || part.when(...subject)) loaded.push(await load(part.load));
  return loaded;
}
