import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { parse, stringify } from "yaml";
import { FILES } from "./names.js";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const shipped = (name: string): string => readFileSync(here(`../../action/${name}`), "utf8");

/** Towpath's own relays, and a workflow whose job is Towpath's with the probes in place of the action. */
export async function actionsFiles(): Promise<Record<string, string>> {
  const relay = shipped("workflows/towpath-relay.yml").replace(".github/workflows/towpath-reviews.yml", FILES.reviews);
  const { steps, ...job } = parse(shipped("workflows/towpath.yml")).jobs.towpath;
  const folder = dirname(FILES.action);
  const [checkout] = steps;
  const workflow = {
    name: "Towpath smoke test",
    "run-name": "${{ inputs.title || github.event.workflow_run.display_title }}",
    on: {
      workflow_dispatch: { inputs: { title: { required: true }, request: { required: true } } },
      workflow_run: { workflows: [parse(relay).name], types: ["completed"] },
      push: null,
    },
    jobs: {
      probes: {
        ...job,
        if: "github.event_name == 'workflow_dispatch'",
        "timeout-minutes": 10,
        steps: [
          { ...checkout, with: { ...checkout.with, "sparse-checkout": folder } },
          { uses: `./${folder}`, with: { request: "${{ inputs.request }}" } },
        ],
      },
    },
  };
  const { inputs, runs } = parse(shipped("action.yml"));
  const request = { description: "The probes to run, and their scene." };
  const action = { name: "Probes", description: "Probes GitHub.", inputs: { token: inputs.token, request }, runs };
  const { outputFiles } = await build({
    entryPoints: [here("job.ts")],
    bundle: true,
    write: false,
    platform: "node",
    format: "esm",
    banner: { js: 'import { createRequire as from } from "node:module"; const require = from(import.meta.url);' },
  });
  return {
    [FILES.relay]: relay,
    [FILES.reviews]: shipped("workflows/towpath-reviews.yml"),
    [FILES.workflow]: stringify(workflow),
    [FILES.action]: stringify(action),
    [FILES.program]: outputFiles[0]?.text ?? "",
  };
}
