import { get } from "./api.js";
import { box, fill, h, link, mark } from "./dom.js";

export function runsPage(main) {
  return async () => {
    const { workflow_runs } = await get("~/actions/runs?per_page=100");
    const rows = workflow_runs.map(({ id, name, event, actor, status, conclusion }) =>
      h(
        "div.row",
        mark(conclusion ?? status),
        link(`actions/runs/${id}`, h("b", name)),
        h("span.muted", `${event} by ${actor.login}: ${(conclusion ?? status).replaceAll("_", " ")}`),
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
    fill(main, h("h1", `Workflow run ${run}`), jobs.length === 0 && "No job got a runner.", await Promise.all(logs));
  };
}
