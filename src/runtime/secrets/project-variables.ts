import type { Config } from "../../config/config.js";
import { isModelVariable } from "../../config/variable-names.js";
import type { Box, Program, ProgramResult, ShellProgram } from "../process/box.js";
import type { Environment } from "../process/paths.js";
import { KnownSecrets } from "./known-secrets.js";

type Variables = Record<string, string>;

/** pnpm checks a changed lock file against each package's registry, which takes the token. */
const WITHOUT_TOKENS = { PNPM_CONFIG_TRUST_LOCKFILE: "true" };

/** The configuration's `env`, `pass_env` and `secrets`, with the values that one environment has for them. */
export class ProjectVariables {
  /** The forms of the set-up secrets that no step may find in a file. */
  readonly setUpForms: readonly string[];
  private readonly forAll: Variables;
  private readonly forSetUp: Variables;
  private readonly publicText: string;

  constructor(
    config: Config,
    env: Environment,
    private readonly known = new KnownSecrets(),
  ) {
    const pick = (names: readonly string[]): Variables =>
      Object.fromEntries(names.flatMap((name) => (typeof env[name] === "string" ? [[name, env[name]]] : [])));
    const { setup, test, submodules } = config.secrets;
    this.publicText = JSON.stringify(config);
    this.forSetUp = pick(setup);
    // Empty, as on a pull request from a fork. Yarn and pnpm reject an .npmrc that names a variable which is not set.
    const withheld = Object.fromEntries(setup.map((name) => [name, ""]));
    this.forAll = { ...config.env, ...pick([...config.pass_env, ...test]), ...withheld };
    for (const secret of Object.values(pick([test, submodules ?? []].flat()))) this.addSecret(secret);
    this.setUpForms = Object.values(this.forSetUp).flatMap((secret) => this.addSecret(secret));
  }

  get hasSetUpSecrets(): boolean {
    return Object.keys(this.forSetUp).length > 0;
  }

  /** Masks one more secret. Returns the forms of it that no file may keep. */
  addSecret(secret: string): string[] {
    return this.known.add(secret, this.publicText);
  }

  mask(text: string): string {
    return this.known.mask(text);
  }

  listUncommittable(): string[] {
    return this.known.listUncommittable();
  }

  /**
   * A box whose programs have the variables, and whose input and output are masked before anything can shorten them.
   * Set-up secrets go with the open network: to approved code alone.
   */
  applyTo(box: Box, user: "agents" | "scripts" = "scripts"): Box {
    // A made-up key for the project's tests must not replace an agent's own.
    const forUser = Object.entries(this.forAll).filter(([name]) => user === "scripts" || !isModelVariable(name));
    const shared = Object.fromEntries(forUser);
    const forSetUp = { ...shared, ...this.forSetUp };
    const forOthers = { ...(box.sandboxed && this.hasSetUpSecrets && WITHOUT_TOKENS), ...shared };
    const mask = (text: string): string => this.mask(text);
    const fit = <P extends Program | ShellProgram>({ onLine, ...program }: P): P =>
      ({
        ...program,
        env: { ...(program.network === "open" ? forSetUp : forOthers), ...program.env },
        onLine: onLine && ((line: string) => onLine(mask(line))),
      }) as P;
    const maskOutput = (ran: ProgramResult): ProgramResult => ({
      ...ran,
      stdout: mask(ran.stdout),
      stderr: mask(ran.stderr),
    });
    return {
      ...box,
      run: async (program) =>
        maskOutput(await box.run({ ...fit(program), stdin: program.stdin && mask(program.stdin) })),
      shell: async (program) => maskOutput(await box.shell(fit(program))),
    };
  }
}
