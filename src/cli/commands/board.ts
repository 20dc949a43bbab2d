import { cost } from "../../engine/cost-text.js";
import { duration, plural } from "../../github/render/view.js";
import { ProblemError } from "../../problem.js";
import { type Connection, connect } from "../../setup/connection.js";
import { checkoutAround } from "../../setup/install/checkout.js";
import type { CliContext } from "../context.js";
import { type Card, readBoard } from "../remote-runs/board.js";
import { indent, oneLine, say, sayJson, table } from "../terminal.js";

const DAY_SECONDS = 86_400;

/** Without a name, the repository is the project's `origin`. */
export async function connected({ root, env }: CliContext, repo: string | undefined): Promise<Connection> {
  const github = await connect({ env, repo, origin: checkoutAround(root, env).origin });
  if ("problem" in github) throw new ProblemError(github.problem);
  return github;
}

export function numberIn(text: string): number {
  const [, digits] = /^\s*#?(\d{1,9})\s*$/.exec(text) ?? [];
  if (digits) return Number(digits);
  const next = "With --repo, name a run by the number of its issue or pull request.";
  throw new ProblemError({ code: "run.bad-number", message: `"${text}" is not a number.`, next });
}

export async function board(
  cli: CliContext,
  id: string | undefined,
  options: { repo: string; all?: boolean; json?: boolean },
): Promise<void> {
  const scope = id === undefined ? (options.all ? "all" : "open") : numberIn(id);
  const { cards, closed } = await readBoard(await connected(cli, options.repo), scope);
  if (options.json) return sayJson({ runs: cards, closed });
  const rows = table(cards.map(row)).split("\n");
  for (const [index, { lane }] of cards.entries()) {
    if (lane !== cards[index - 1]?.lane) say(`${index > 0 ? "\n" : ""}${oneLine(lane)}`);
    say(indent(rows[index] as string, "  "));
  }
  const sum = (field: "cost" | "unpriced"): number => cards.reduce((all, { usage }) => all + usage[field], 0);
  const spent = cost({ cost: sum("cost"), unpriced: sum("unpriced") });
  const total = cards.length > 0 ? `\n${plural(cards.length, "run")}, ${spent}.` : "No runs.";
  say(closed > 0 ? `${total} --all adds ${closed.toLocaleString("en")} on closed issues.` : total);
}

function row({ number, pull, title, status, awaits, since, usage }: Card): string[] {
  return [
    `#${number}${pull && pull !== number ? ` → #${pull}` : ""}`,
    clipped(title, 40),
    status,
    since ? age(since) : "",
    cost(usage),
    awaits ? `${awaits.who}: ${clipped(awaits.what, 80)}` : "",
  ];
}

export function age(since: string): string {
  const seconds = Math.max(0, Date.now() - Date.parse(since)) / 1000;
  return seconds < 2 * DAY_SECONDS ? duration(seconds) : `${Math.floor(seconds / DAY_SECONDS)} days`;
}

export function clipped(text: string, length: number): string {
  const characters = [...oneLine(text)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}
