import type { Job } from "../../local-github/index.js";
import type { Stage } from "../stage.js";
import type { Thread } from "./thread.js";

/** Without hidden markers, and without the addresses of links to the local GitHub. */
export function toPlainText(body: string) {
  return body
    .replace(/<\/?(sub|details)>|<!--.*?-->|\u2060/g, "")
    .replace(/<summary>(.*?)<\/summary>/g, "▸ $1")
    .replace(/\[([^\]]*)\]\((?:http:\/\/127\.0\.0\.1|\.\.\/)[^)]*\)/g, "$1")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

export function describeJob({ id, workflow, name, event, status, conclusion }: Job) {
  return `Job ${id}, ${workflow} / ${name} (${event}): ${conclusion ?? status}`;
}

export async function describeHeading({ github, repo }: Stage, issue_number: number) {
  const { data } = await github.client("admin").issues.get({ ...repo.params, issue_number });
  const state = data.pull_request?.merged_at ? "merged" : data.state;
  const facts = [state, ...(data.draft ? ["draft"] : []), ...data.labels.map((label: any) => label.name)];
  return `${data.pull_request ? "Pull request" : "Issue"} #${issue_number}: ${data.title} (${facts.join(", ")})`;
}

/** The commit statuses and check runs of the pull request's head. A job's check run has the job's id. */
export async function describeChecks({ github, repo }: Stage, { head }: NonNullable<Thread["pull"]>) {
  const client = github.client("admin");
  const query = { ...repo.params, ref: head.sha, per_page: 100 };
  const { statuses } = (await client.repos.getCombinedStatusForRef(query)).data;
  const runs = await client.paginate(client.checks.listForRef, query);
  const { workflow_runs } = (await client.actions.listWorkflowRunsForRepo({ ...repo.params, head_sha: head.sha })).data;
  const unapproved = workflow_runs.filter(({ conclusion }) => conclusion === "action_required");
  const line = (state: string, name: string, about?: string | null) =>
    `  ${state.padEnd(9)} ${name}${about ? `: ${about}` : ""}`;
  return [
    `Checks on ${head.ref} at ${head.sha.slice(0, 7)}:`,
    ...statuses.map(({ state, context, description }) => line(state, context, description)),
    ...runs.map(({ id, name, status, conclusion, output }) =>
      line(conclusion ?? status, `${name} [${id}]`, output.title),
    ),
    ...unapproved.map(({ id, name, event }) =>
      line("waiting", `${name} (${event})`, `to let it run: play api POST actions/runs/${id}/approve`),
    ),
  ].join("\n");
}

async function describeEvent({ github, repo }: Stage, number: number, item: any, format: (body: string) => string) {
  const client = github.client("admin");
  const who = (item.actor ?? item.user)?.login;
  if (item.event === "committed") return `--- commit ${item.sha.slice(0, 7)} ${item.message.split("\n")[0]}`;
  if (item.event === "commented") {
    const { data } = await client.reactions.listForIssueComment({ ...repo.params, comment_id: item.id });
    const reactions = data.length > 0 ? ` (reactions: ${data.map(({ content }) => content).join(", ")})` : "";
    return `--- ${who} commented [${item.id}]${reactions}\n${format(item.body)}\n`;
  }
  if (item.event === "reviewed") {
    const all = await client.paginate(client.pulls.listReviewComments, { ...repo.params, pull_number: number });
    const onLines = all
      .filter(({ pull_request_review_id }) => pull_request_review_id === item.id)
      .map(({ id, in_reply_to_id, path, start_line, line, body }) => {
        const lines = start_line ? `${start_line}-${line}` : line;
        return `On ${path}:${lines}: ${format(body)} [thread ${in_reply_to_id ?? id}]\n`;
      });
    return `--- ${who} reviewed: ${item.state}\n${item.body ? `${format(item.body)}\n` : ""}${onLines.join("")}`;
  }
  return `--- ${who} ${item.event}${item.label ? ` ${item.label.name}` : ""}`;
}

/** The issue, then its pull request, each with all that happened on it, then the checks. */
export async function describeThread(stage: Stage, { numbers, pull }: Thread, format = toPlainText) {
  const client = stage.github.client("admin");
  const parts: string[] = [];
  for (const issue_number of numbers) {
    const query = { ...stage.repo.params, issue_number };
    const { body } = (await client.issues.get(query)).data;
    parts.push(`=== ${await describeHeading(stage, issue_number)}\n${format(body ?? "")}\n`);
    for (const item of await client.paginate(client.issues.listEventsForTimeline, { ...query, per_page: 100 })) {
      parts.push(await describeEvent(stage, issue_number, item, format));
    }
    parts.push("");
  }
  if (pull) parts.push(await describeChecks(stage, pull));
  return parts.join("\n").trimEnd();
}
