import { type Command, InvalidArgumentError } from "commander";
import { type Kind, STEPS, WORKFLOWS } from "../setup/catalogs/kinds.js";
import { type Dispatch, JSON_OPTION } from "./run-commands.js";

const YES_OPTION = ["-y, --yes", "do not ask first"] as const;

export function addProjectCommands(program: Command, dispatch: Dispatch): void {
  const inspect = (): Promise<typeof import("./commands/inspect.js")> => import("./commands/inspect.js");
  const workflows = (): Promise<typeof import("./commands/workflows.js")> => import("./commands/workflows.js");
  const steps = (): Promise<typeof import("./commands/steps.js")> => import("./commands/steps.js");

  program.commandsGroup("Workflows:");
  program
    .command("validate <workflow>")
    .description("list every error, with its file, line and column")
    .option(...JSON_OPTION)
    .action(dispatch(inspect, "validate"));
  program
    .command("graph <workflow>")
    .description("draw a workflow as a Mermaid flowchart")
    .action(dispatch(inspect, "graph"));
  program
    .command("list")
    .description("list the installed and built-in workflows")
    .option(...JSON_OPTION)
    .action(dispatch(workflows, "list"));
  program
    .command("info <workflow>")
    .description("show a workflow's inputs, requirements and steps")
    .action(dispatch(workflows, "info"));
  addPackageCommands(program, WORKFLOWS, dispatch);
  program
    .command("update [id]")
    .description("update one workflow, or all, from the catalogs")
    .option(...YES_OPTION)
    .action(dispatch(workflows, "update"));
  program.command("enable <id>").description("let a disabled workflow run again").action(dispatch(workflows, "enable"));
  program
    .command("disable <id>")
    .description("keep a workflow installed, but refuse to run it")
    .action(dispatch(workflows, "disable"));
  addOverlayCommands(program, dispatch);

  const step = program.command("step").description("manage custom step types");
  step.command("list").description("list the installed step types").action(dispatch(steps, "list"));
  addPackageCommands(step, STEPS, dispatch);

  program.commandsGroup("Other:");
  program.helpCommand(true);
}

function addPackageCommands(parent: Command, kind: Kind, dispatch: Dispatch): void {
  const packages = async (): Promise<ReturnType<typeof import("./commands/packages.js").packageCommands>> =>
    (await import("./commands/packages.js")).packageCommands(kind);
  const { noun } = kind;
  parent
    .command("search [text]")
    .description(`search the ${noun} catalogs`)
    .option("--tag <tag>", "only those with this tag")
    .option("--author <name>", "only those by this author")
    .option(...JSON_OPTION)
    .action(dispatch(packages, "search"));
  parent
    .command("add <source>")
    .description(`install a ${noun} by catalog id, URL, file, folder or archive`)
    .option("--from <url>", "download it from here; <source> is then the id to expect")
    .option("--version <version>", "an earlier release that the catalog lists")
    .option("--dev", "<source> is a path, even if it looks like an id")
    .option(...YES_OPTION)
    .action(dispatch(packages, "add"));
  parent.command("remove <id>").description(`uninstall a ${noun}`).action(dispatch(packages, "remove"));

  const catalog = parent.command("catalog").description(`manage the catalogs that ${noun}s come from`);
  catalog
    .command("list")
    .description("list the catalogs in force, best first")
    .action(dispatch(packages, "listCatalogs"));
  catalog
    .command("add <url>")
    .description("add a catalog to this project")
    .option("--name <name>", "what to call it")
    .action(dispatch(packages, "addCatalog"));
  catalog
    .command("remove <catalog>")
    .description("remove one, by index, name or URL")
    .action(dispatch(packages, "removeCatalog"));
}

function addOverlayCommands(program: Command, dispatch: Dispatch): void {
  const overlays = (): Promise<typeof import("./commands/overlays.js")> => import("./commands/overlays.js");
  const overlay = program.command("overlay").description("change a workflow's steps without editing it");
  overlay
    .command("add <file>")
    .description("install an overlay")
    .option("--priority <number>", "the lowest wins", priority)
    .action(dispatch(overlays, "add"));
  overlay.command("list <workflow>").description("list a workflow's overlays").action(dispatch(overlays, "list"));
  overlay
    .command("set-priority <workflow> <overlay>")
    .argument("<priority>", "the lowest wins", priority)
    .description("change an overlay's priority")
    .action(dispatch(overlays, "setPriority"));
  for (const verb of ["enable", "disable", "remove"] as const) {
    overlay.command(`${verb} <workflow> <overlay>`).description(`${verb} an overlay`).action(dispatch(overlays, verb));
  }
  program
    .command("resolve <id>")
    .description("show a workflow's layers, and where each step comes from")
    .action(dispatch(overlays, "resolve"));
}

function priority(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return Number(text);
}
