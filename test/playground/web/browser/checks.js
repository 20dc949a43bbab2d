import { api, get, list } from "./api.js";
import { box, commitLink, form, h, mark } from "./dom.js";

function buttonsOf(id, actions) {
  const button = ({ label, description }) => h("button", { name: "label", value: label, title: description }, label);
  return form(({ label }) => api("POST", `~/check-runs/${id}/press`, { label }), h("div.buttons", actions.map(button)));
}

function annotationsOf(annotations) {
  const note = ({ path, start_line, title, message }) =>
    h("p", h("b", title), " ", h("code", `${path}:${start_line}`), " ", message);
  return h("details", h("summary", `Annotations (${annotations.length})`), annotations.map(note));
}

/** The commit statuses and check runs of a pull request's head. */
export async function checksBox({ head: { sha } }, keep) {
  const [{ statuses }, { check_runs }, buttons] = await Promise.all([
    get(`~/commits/${sha}/status?per_page=100`),
    get(`~/commits/${sha}/check-runs?per_page=100`),
    get("/_page/buttons"),
  ]);
  const runs = check_runs.map(async ({ id, name, status, conclusion, output }) => {
    const actions = buttons[id] ?? [];
    const annotations = output.annotations_count > 0 ? await list(`~/check-runs/${id}/annotations`) : [];
    const extras = keep(`check ${id}`, [actions, annotations], () => [
      actions.length > 0 && buttonsOf(id, actions),
      annotations.length > 0 && annotationsOf(annotations),
    ]);
    return [name, conclusion ?? status, output.title, extras];
  });
  const checks = [
    ...statuses.map(({ context, state, description }) => [context, state, description]),
    ...(await Promise.all(runs)),
  ].sort(([a], [b]) => a.localeCompare(b));
  return box(
    ["Checks on ", commitLink(sha)],
    checks.map(([name, state, about, extras]) =>
      h("div.row.check", mark(state), h("b", name), h("span.muted", about), extras),
    ),
  );
}
