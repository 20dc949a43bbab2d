import { changesFiles } from "../../workflow/model.js";
import { isMereApproval } from "../commands/syntax/near-miss.js";
import type { AttachmentFault, Unheard } from "../thread/events.js";
import { code, folded, inline, paragraphs } from "./inert.js";
import { command, plural, type RunView, type Site } from "./view.js";

export const MAX_UNHEARD = 15;

/** For people and for the agent. */
export const ATTACHMENT_FAULTS: Record<AttachmentFault, string> = {
  refused: "GitHub did not let the job download it",
  unreachable: "the download failed",
  "too-large": "it is over 10 MiB",
  "not-readable": "it is neither text nor a PNG, JPEG, GIF or WebP picture",
  "too-many": "only 20 attachments are fetched",
};

/** For the comments that a reviewer reads anyway: what people wrote or attached that the last agent did not get. */
export function unheardNote({ site, onGitHub: { unheard } }: RunView): string | undefined {
  if (!unheard?.count) return undefined;
  const { items, count } = unheard;
  const advice = new Set(items.map((item) => advise(site, item)));
  return folded(
    `The agent did not get ${plural(count, "item")} of the discussion`,
    paragraphs(
      items.map((item) => `- ${describe(item)}.`).join("\n"),
      count > items.length && `And ${count - items.length} more.`,
      [...advice].join(" "),
    ),
  );
}

function advise(site: Site, { reason }: Unheard): string {
  if (reason === "late")
    return `The next agent gets what writers have added. To have it acted on now, send ${command(site, "revise <what to change>")}.`;
  if (reason in ATTACHMENT_FAULTS)
    return "Paste what matters of an attachment into a comment, as text or as a picture.";
  return "Quote what the agent should read in a comment of your own.";
}

function describe({ reason, name, url }: Unheard): string {
  const comment = `[A comment](${url}) by ${code(name)}`;
  switch (reason) {
    case "outsider":
      return `${comment}, who has no write access`;
    case "unchecked":
      return `${comment}, since GitHub would not say whether they have write access`;
    case "late":
      return `${comment}, which came after the agent had begun`;
    case "too-complex":
      return `${comment}, which has too many lines or Markdown marks to read`;
    case "outsiders-issue":
      return `The description of [${name}](${url}), whose author has no write access`;
    case "too-many-issues":
      return `[${name}](${url}): only five linked issues are read`;
    default:
      return `[The attachment${name && ` ${code(name)}`}](${url}): ${ATTACHMENT_FAULTS[reason]}`;
  }
}

/** For the comment that ends a run, after which no agent comes to act on them. */
export function lateWordsNote(view: RunView): string | undefined {
  return changesFiles(view.bundle.root) ? paragraphs(lateRemarkNote(view), lateCommentsLine(view)) : undefined;
}

function lateCommentsLine({ site, onGitHub: { unheard } }: RunView): string | undefined {
  const late = unheard?.items.filter(({ reason }) => reason === "late") ?? [];
  if (late.length === 0) return undefined;
  const links = late.map(({ name, url }) => `[a comment](${url}) by ${code(name)}`).join(", ");
  return `No agent has worked on ${links}. If a change is wanted, send ${command(site, "revise <what to change>")}.`;
}

/** Words with the last approval have no agent left to hear them. */
export function lateRemarkNote({ site, state, thread }: RunView): string | undefined {
  const remark = state.remarks.findLast((one) => one.command.toLowerCase() === "approve");
  const isHeard = !remark || isMereApproval(remark.text) || (state.attempts.at(-1)?.after ?? 0) > remark.after;
  if (isHeard || state.attempts.length === 0 || state.stop?.status !== "completed" || thread.pullClosed)
    return undefined;
  const words = inline(remark.text.replace(/<hunk>[\s\S]*?<\/hunk>|<\/?inline-comment[^>]*>/g, ""), 100);
  return `No agent worked after ${remark.by} approved with “${words}”. If that asks for a change, send ${command(site, "revise <what to change>")}.`;
}
