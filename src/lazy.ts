let loading: Promise<unknown> = Promise.resolve();

/**
 * Imports a module on first use, so that Pi starts without it. Imports take turns: Pi's loader hands a second,
 * concurrent importer the module half evaluated.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loaded: Promise<Module> | undefined;
  return () => {
    if (!loaded) {
      loaded = loading.then(load, load);
      loading = loaded;
    }
    return loaded;
  };
}
