import type { Config } from "../../config/config.js";
import type { YamlText } from "./yaml-text.js";

export function listProjectSecrets({ secrets }: Config): string[] {
  return [...new Set([...secrets.setup, ...secrets.test, ...(secrets.submodules ? [secrets.submodules] : [])])];
}

/** Gives the configuration's secrets to Towpath's step alone, and to no step before it. */
export function passProjectSecrets(yaml: YamlText, config: Config): void {
  const lines = listProjectSecrets(config).map(
    (name) => `${name}: \${{ secrets.${name} }} # zizmor: ignore[secrets-outside-env]`,
  );
  const steps = ["jobs", "towpath", "steps"];
  const last = yaml.document.toJS().jobs.towpath.steps.length - 1;
  // Not at the end, where people add lines of their own, which an upgrade could not merge with these.
  yaml.follow([...steps, last, "env", "ANTHROPIC_API_KEY"], lines);
}
