import { get } from "./api.js";
import { box, commitLink, h, mark } from "./dom.js";

/** The commit statuses and check runs of a pull request's head. */
export async function checksBox({ head: { sha } }) {
  const [{ statuses }, { check_runs }] = await Promise.all([
    get(`~/commits/${sha}/status?per_page=100`),
    get(`~/commits/${sha}/check-runs?per_page=100`),
  ]);
  const checks = [
    ...statuses.map(({ context, state, description }) => [context, state, description]),
    ...check_runs.map(({ name, status, conclusion, output }) => [name, conclusion ?? status, output.title]),
  ].sort(([a], [b]) => a.localeCompare(b));
  return box(
    ["Checks on ", commitLink(sha)],
    checks.map(([name, state, about]) => h("div.row.check", mark(state), h("b", name), h("span.muted", about))),
  );
}
