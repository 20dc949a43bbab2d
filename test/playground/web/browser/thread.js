import { api, get, hiddenComments, list } from "./api.js";
import { checksBox } from "./checks.js";
import { composer } from "./composer.js";
import { fill, form, h, keeper, labelChip, link, stateChip } from "./dom.js";
import { commentBox, timelineItem, who, withLabelsJoined } from "./timeline.js";

export function threadHead(issue, pull) {
  const tabs = pull && [
    link(`pull/${issue.number}`, "Conversation"),
    link(`pull/${issue.number}/files`, `Files changed (${pull.changed_files})`),
  ];
  const what = pull
    ? [" wants to merge ", h("code", pull.head.ref), " into ", h("code", pull.base.ref)]
    : " opened this";
  return [
    h("h1", issue.title, " ", h("span.muted", `#${issue.number}`)),
    h("p.muted", stateChip(issue), " ", who(issue.user), what),
    tabs && h("div.tabs", tabs),
  ];
}

export async function readThread(number) {
  const issue = await get(`~/issues/${number}`);
  return { issue, pull: issue.pull_request && (await get(`~/pulls/${number}`)) };
}

function labelForms(number) {
  const path = `~/issues/${number}/labels`;
  const chips = h("div.chips");
  const known = h("datalist", { id: "known-labels" });
  const input = h("input", { name: "name", ariaLabel: "Label", required: true, placeholder: "towpath" });
  input.setAttribute("list", known.id);
  const remover = (name) => h("button", { name: "name", value: name, ariaLabel: `Remove ${name}` }, "×");
  return {
    forms: [
      form(({ name }) => api("DELETE", `${path}/${encodeURIComponent(name)}`), chips),
      form(({ name }) => api("POST", path, { labels: [name] }), h("div.field", input, h("button", "Add label")), known),
    ],
    show(labels, all) {
      fill(
        chips,
        labels.map((label) => labelChip(label, remover(label.name))),
      );
      fill(
        known,
        [...new Set(["towpath", ...all.map(({ name }) => name)])].map((value) => h("option", { value })),
      );
    },
  };
}

export async function threadPage(main, number) {
  const [head, items, checks] = [h("div"), h("div.timeline"), h("div")];
  const labels = labelForms(number);
  const writing = composer(number, "pull_request" in (await get(`~/issues/${number}`)));
  const side = h("aside", h("b.muted", "Labels"), labels.forms, checks);
  fill(main, head, h("div.columns", h("div", items, writing), side));
  const keep = keeper();

  return async () => {
    const [{ issue, pull }, timeline, allLabels] = await Promise.all([
      readThread(number),
      list(`~/issues/${number}/timeline`),
      list("~/labels"),
    ]);
    const [hidden, lineComments, shownChecks] = await Promise.all([
      hiddenComments(timeline.filter(({ event }) => event === "commented")),
      pull ? list(`~/pulls/${number}/comments`) : [],
      pull && checksBox(pull, keep),
    ]);
    const onLines = Object.groupBy(lineComments, (comment) => comment.pull_request_review_id);
    document.title = `${issue.title} · Towpath playground`;
    fill(head, threadHead(issue, pull));
    fill(checks, shownChecks);
    labels.show(issue.labels, allLabels);
    fill(
      items,
      keep("body", [issue.body, issue.reactions], () => commentBox(issue)),
      withLabelsJoined(timeline).map((item, index) => {
        const whole = { ...item, hidden: hidden.get(item.node_id), onLines: onLines[item.id] };
        return keep(item.node_id ?? index, whole, () => timelineItem(whole));
      }),
    );
  };
}
