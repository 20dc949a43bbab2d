import { box, commitLink, h, labelChip, link } from "./dom.js";
import { markdown } from "./markdown.js";

const EMOJI = {
  "+1": "👍",
  "-1": "👎",
  laugh: "😄",
  confused: "😕",
  heart: "❤️",
  hooray: "🎉",
  eyes: "👀",
  rocket: "🚀",
};
const REVIEWS = {
  approved: "approved these changes",
  changes_requested: "requested changes",
  commented: "reviewed",
  dismissed: "reviewed (dismissed)",
};

export const who = ({ login, type }) => [h("b", login.replace(/\[bot\]$/, "")), type === "Bot" && h("span.bot", "bot")];

export function commentBox({ id, user, body, reactions, hidden }) {
  const given = Object.entries(EMOJI).filter(([content]) => reactions[content] > 0);
  const content = [
    markdown(body || "_No description provided._"),
    given.length > 0 &&
      h(
        "div.reactions",
        given.map(([content, emoji]) => h("span", { title: content }, `${emoji} ${reactions[content]}`)),
      ),
  ];
  const element = hidden
    ? h("details.box", h("summary.bar", who(user), ` This comment was marked as ${hidden}.`), content)
    : box([who(user), " commented"], content);
  element.id = `issuecomment-${id}`;
  element.classList.add("comment");
  return element;
}

function reviewBox({ user, state, body, onLines = [] }) {
  return box(
    [who(user), ` ${REVIEWS[state]}`],
    body && markdown(body),
    onLines.map(({ path, line, body }) => [h("div.row", h("code", line ? `${path}:${line}` : path)), markdown(body)]),
  );
}

/** As on GitHub, one person's label changes in a row share a line, and a label that came and went is not shown. */
export function withLabelsJoined(timeline) {
  const items = [];
  for (const item of timeline) {
    const last = items.at(-1);
    const joins = item.label && last?.changes && last.actor.id === item.actor.id;
    if (!joins) items.push(item.label ? { ...item, changes: [] } : item);
    if (!item.label) continue;
    const { changes } = items.at(-1);
    const undone = changes.findIndex(({ label }) => label.name === item.label.name);
    if (undone >= 0) changes.splice(undone, 1);
    else changes.push(item);
  }
  return items.filter(({ changes }) => changes?.length !== 0);
}

function deed({ event, changes, source, rename, requested_reviewer, requested_team }) {
  if (changes)
    return changes.map(({ event, label }) => [event === "labeled" ? " added " : " removed ", labelChip(label)]);
  if (source)
    return [
      "mentioned this in ",
      link(`issues/${source.issue.number}`, `${source.issue.title} #${source.issue.number}`),
    ];
  if (rename) return ["changed the title to ", h("b", rename.to)];
  return `${event.replaceAll("_", " ")} ${requested_reviewer?.login ?? requested_team?.name ?? ""}`;
}

export function timelineItem(item) {
  if (item.event === "commented") return commentBox(item);
  if (item.event === "reviewed") return reviewBox(item);
  if (item.event === "committed") return h("div.event", commitLink(item.sha), " ", item.message.split("\n")[0]);
  return h("div.event", who(item.actor), " ", deed(item));
}
