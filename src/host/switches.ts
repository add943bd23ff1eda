/**
 * Pi's start screen names an extension after its folder, so the package's entries are in extensions/. `pi config`
 * switches an entry off by its path, and a user's settings may name the entry's file in src/. That must hold too.
 */
import { DefaultPackageManager, type ExtensionFactory, SettingsManager } from "@earendil-works/pi-coding-agent";
import { agentPath, packagePath, realPath } from "../core/paths.ts";

export function unlessSwitchedOff(file: string, factory: ExtensionFactory): ExtensionFactory {
  return (pi) => {
    const [cwd, agentDir] = [process.cwd(), agentPath()];
    const settingsManager = SettingsManager.create(cwd, agentDir);
    const isOff = settingsManager.getPackages().some((entry) => {
      if (typeof entry === "string" || !entry.extensions?.some((filter) => [`-${file}`, `!${file}`].includes(filter)))
        return false;
      const packages = new DefaultPackageManager({ cwd, agentDir, settingsManager });
      const path =
        packages.getInstalledPath(entry.source, "user") ?? packages.getInstalledPath(entry.source, "project");
      return path && realPath(path) === realPath(packagePath());
    });
    return isOff ? undefined : factory(pi);
  };
}
