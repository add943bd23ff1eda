/** Which extension provides a model, so that it can follow the model into the child. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { OLLAMA } from "../ollama/provider.ts";
import { packagePath } from "../paths.ts";
import { type Registrar, readRegistrars } from "../registrars.ts";

const known = new WeakMap<ExtensionContext, Promise<Registrar[]>>();

/** Empty for a provider that Pi or models.json supplies, and where the extension cannot be told. */
export async function providerSources({ provider, api }: Model<Api>, ctx: ExtensionContext): Promise<string[]> {
  if (provider === OLLAMA) return [packagePath("src", "ollama", "index.ts")];
  if (provider === "llama.cpp") return ["builtin:llama.cpp"];
  if (api !== "pi-virtual" && !ctx.modelRegistry.getRegisteredProviderIds().includes(provider)) return [];

  const reading = known.get(ctx) ?? readRegistrars(ctx.cwd, ctx.isProjectTrusted());
  known.set(ctx, reading);
  const registrars = await reading;
  const quoted = [...`"'\``].map((quote) => quote + provider + quote);
  const tests = [
    (code: string): boolean => quoted.some((name) => code.includes(`registerProvider(${name}`)),
    (code: string): boolean => quoted.some((name) => code.includes(name)),
    (): boolean => registrars.length === 1,
  ];
  const found = tests.map((test) => registrars.filter(({ code }) => test(code))).find(({ length }) => length > 0);
  return found?.map(({ path }) => path) ?? [];
}
