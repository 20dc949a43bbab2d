/** Workflows and custom steps are published, configured and recorded alike, under Spec Kit's names. */
export interface Kind {
  noun: "workflow" | "step";
  /** The key of the entries in a catalog and in the registry. */
  key: "workflows" | "steps";
  /** The command's words before `add`, `search` and the like. */
  command: string;
  folder: string;
  manifest: string;
  registry: string;
  sourcesFile: string;
  variable: string;
  /** Without `.json` or `.community.json`. */
  defaultCatalog: string;
}

const SPEC_KIT = "https://raw.githubusercontent.com/github/spec-kit/main/workflows";

export const WORKFLOWS: Kind = {
  noun: "workflow",
  key: "workflows",
  command: "towpath",
  folder: ".specify/workflows",
  manifest: "workflow.yml",
  registry: ".specify/workflows/workflow-registry.json",
  sourcesFile: ".specify/workflow-catalogs.yml",
  variable: "SPECKIT_WORKFLOW_CATALOG_URL",
  defaultCatalog: `${SPEC_KIT}/catalog`,
};

export const STEPS: Kind = {
  noun: "step",
  key: "steps",
  command: "towpath step",
  folder: ".specify/workflows/steps",
  manifest: "step.yml",
  registry: ".specify/workflows/steps/step-registry.json",
  sourcesFile: ".specify/step-catalogs.yml",
  variable: "SPECKIT_STEP_CATALOG_URL",
  defaultCatalog: `${SPEC_KIT}/step-catalog`,
};

/** The project, and the environment of the person who asks. */
export interface CatalogContext {
  root: string;
  env: Readonly<Record<string, string | undefined>>;
}
