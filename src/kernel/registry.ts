/** The features that are installed, and the one way in which their code is loaded. */

import { mutex } from "./concurrency.ts";
import type { Feature, Part } from "./feature.ts";
import { normalizeName } from "./text/names.ts";

let installed: Feature[] = [];
let reserved: string[] = [];

/** `reservedKeys` are role keys that must never be ignored. A role that has one is invalid unless a feature provides it. */
export function registerFeatures(list: Feature[], reservedKeys: string[]): void {
  const withNeeds = (feature: Feature): Feature[] => [...(feature.needs ?? []).flatMap(withNeeds), feature];
  installed = [...new Set(list.flatMap(withNeeds))];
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

const cache = new WeakMap<object, unknown>();

/** Imports take turns, because Pi's loader gives a second, concurrent importer a module that is only half evaluated. */
export async function load<Code>(importer: () => Promise<Code>): Promise<Code> {
  if (!cache.has(importer)) cache.set(importer, await mutex("imports", importer));
  return cache.get(importer) as Code;
}
