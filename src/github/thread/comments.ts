import { clip } from "../render/inert.js";
import { mask, type ThreadServices } from "../services.js";
import { keyInMarker, marker, parseReplyKey, type ReplyTopic } from "./markers.js";
import type { ThreadReader } from "./reader.js";
import type { Timeline, TimelineItem } from "./timeline.js";

export interface OwnComment {
  id: number;
  nodeId: string;
  on: number;
  at: string;
}

/** A comment that is to be on an issue or pull request. */
export interface WantedComment {
  key: string;
  on: number;
  body: string;
}

/** Under GitHub's limit of 65,536 characters. Whatever is rendered is cut well before this. */
const MAX_LENGTH = 65_000;

export function withMarker(services: Pick<ThreadServices, "secrets">, { key, body }: WantedComment): string {
  return clip(`${marker(key)}\n${mask(services, body)}`, MAX_LENGTH).trimEnd();
}

function findItem(reader: ThreadReader, key: string, on: number): TimelineItem | undefined {
  return reader.botComments(reader.timeline(on)).find(({ body }) => keyInMarker(body ?? "") === key);
}

/** Looks on the issue and its pull request, unless `on` names one of them. */
export function findComment(reader: ThreadReader, key: string, on?: number): OwnComment | undefined {
  for (const number of on === undefined ? reader.timelines.map((timeline) => timeline.number) : [on]) {
    const item = findItem(reader, key, number);
    if (item) return ownComment(item, number);
  }
  return undefined;
}

/** Empty for a comment that was deleted. */
export function readCommentBody(reader: ThreadReader, key: string): string {
  return reader.timelines.map(({ number }) => findItem(reader, key, number)?.body ?? "").join("");
}

/** The bot's comments, each with the key in its marker. */
export function ownComments(
  reader: ThreadReader,
  timelines: readonly Timeline[] = reader.timelines,
): (OwnComment & { key: string })[] {
  return timelines.flatMap((timeline) =>
    reader.botComments(timeline).flatMap((item) => {
      const key = keyInMarker(item.body ?? "");
      return key ? { ...ownComment(item, timeline.number), key } : [];
    }),
  );
}

/** The replies that GitHub shows, whether the App or a job posted them. */
export function postedReplies(reader: ThreadReader): ReplyTopic[] {
  const inline = reader.timelines.flatMap((timeline) => reader.botInlineComments(timeline));
  const keys = [...ownComments(reader).map(({ key }) => key), ...inline.map(({ body }) => keyInMarker(body ?? ""))];
  return keys.flatMap((key) => parseReplyKey(key ?? "") ?? []);
}

export function isPosted(
  services: Pick<ThreadServices, "secrets">,
  reader: ThreadReader,
  comment: WantedComment,
): boolean {
  return findItem(reader, comment.key, comment.on)?.body?.trimEnd() === withMarker(services, comment);
}

/** Posts a comment unless one with this key is there already. */
export async function postOnce(
  services: Pick<ThreadServices, "api" | "secrets">,
  reader: ThreadReader,
  comment: WantedComment,
): Promise<OwnComment> {
  const { octokit, repo, createOnce } = services.api;
  const { key, on } = comment;
  const timeline = reader.timeline(on);
  const find = (): OwnComment | undefined => findComment(reader, key, on) ?? findComment(reader, key);
  const create = async (request: object): Promise<OwnComment> => {
    const body = withMarker(services, comment);
    const { data } = await octokit.issues.createComment({ ...repo, issue_number: on, body, request });
    timeline.wrote(data);
    return ownComment(data, on);
  };
  // An earlier run's pull request is not among the timelines that every job reads.
  if (!timeline.isRead) await timeline.refresh();
  return find() ?? createOnce(create, () => timeline.refresh().then(find));
}

function ownComment({ id = 0, node_id = "", created_at = "" }: TimelineItem, on: number): OwnComment {
  return { id, nodeId: node_id, on, at: created_at };
}
