import { api, list } from "./api.js";
import { box, fill, form, h, labelChip, link, stateChip } from "./dom.js";

export function issuesPage(main) {
  const rows = h("div");
  const opening = form(
    async (fields) => location.assign((await api("POST", "~/issues", fields)).html_url),
    h("input", { name: "title", ariaLabel: "Title", required: true, defaultValue: "Search notes by title" }),
    h("textarea", {
      name: "body",
      ariaLabel: "Description",
      defaultValue: "With many notes it is hard to find one. Add a way to search them by title.",
    }),
    h("div.buttons", h("button.primary", "Open issue")),
  );
  fill(main, box("Issues and pull requests", rows), box("New issue", opening));

  return async () => {
    const issues = await list("~/issues?state=all");
    fill(
      rows,
      issues.length === 0 && h("div.row.muted", "None yet. Open an issue, then give it the label towpath."),
      issues.map((issue) =>
        h(
          "div.row",
          stateChip(issue),
          link(`${issue.pull_request ? "pull" : "issues"}/${issue.number}`, h("b", issue.title)),
          issue.labels.map((label) => labelChip(label)),
          h("span.muted", `${issue.pull_request ? "Pull request" : "Issue"} #${issue.number} by ${issue.user.login}`),
        ),
      ),
    );
  };
}
