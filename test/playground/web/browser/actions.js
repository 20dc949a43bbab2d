import { api, get } from "./api.js";
import { box, fill, form, h, link, mark } from "./dom.js";

/** What the local GitHub did not run as written, for one run's id. */
async function loadSkips() {
  const skips = await get("/_page/skips");
  return (id) => skips.filter(({ run }) => run === Number(id)).map(({ text }) => text);
}

export function runsPage(main) {
  return async () => {
    const { workflow_runs } = await get("~/actions/runs?per_page=100");
    const skipsOf = await loadSkips();
    const rows = workflow_runs.map(({ id, name, event, actor, status, conclusion }) =>
      h(
        "div.row",
        mark(conclusion ?? status),
        link(`actions/runs/${id}`, h("b", name)),
        h("span.muted", `${event} by ${actor.login}: ${(conclusion ?? status).replaceAll("_", " ")}`),
        skipsOf(id).length > 0 && h("span.muted", `· ${skipsOf(id).length} skipped`),
        conclusion === "action_required" &&
          form(() => api("POST", `~/actions/runs/${id}/approve`), h("button", "Approve and run")),
      ),
    );
    fill(main, box("The latest workflow runs", rows));
  };
}

export function runPage(main, run) {
  return async () => {
    const { jobs } = await get(`~/actions/runs/${run}/jobs`);
    const logs = jobs.map(async ({ id, name, status, conclusion }) =>
      box([mark(conclusion ?? status), ` ${name}`], h("pre", await get(`~/actions/jobs/${id}/logs`))),
    );
    const skips = (await loadSkips())(run).map((text) => h("div.row", text));
    fill(
      main,
      h("h1", `Workflow run ${run}`),
      skips.length > 0 && box("Skipped by the local GitHub", skips),
      jobs.length === 0 && "No job got a runner.",
      await Promise.all(logs),
    );
  };
}
