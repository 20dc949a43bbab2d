import { clip } from "../render/inert.js";
import { mask } from "../services.js";
import type { Desk } from "./desk.js";
import type { Timeline, TimelineItem } from "./timeline.js";

export interface OwnComment {
  id: number;
  nodeId: string;
  on: number;
  at: string;
}

/** Under GitHub's limit of 65,536 characters. Whatever is rendered is cut well before this. */
const MAX_LENGTH = 65_000;

/** The marker makes posting safe to repeat. It counts only at the very start of a comment by the bot. */
export function withMarker(desk: Desk, key: string, body: string): string {
  return clip(`${marker(key)}\n${mask(desk.services, body)}`, MAX_LENGTH).trimEnd();
}

function marker(key: string): string {
  return `<!-- towpath:${key} -->`;
}

function isOurs({ services }: Desk, { event, user }: TimelineItem): boolean {
  return event === "commented" && user?.login === services.bot;
}

function findItem(desk: Desk, key: string, on: number): TimelineItem | undefined {
  const mark = marker(key);
  return desk.timeline(on).items.find((item) => isOurs(desk, item) && item.body?.startsWith(mark));
}

/** Looks on the issue and its pull request, unless `on` names one place. */
export function findComment(desk: Desk, key: string, on?: number): OwnComment | undefined {
  for (const number of on === undefined ? desk.places.map((place) => place.number) : [on]) {
    const item = findItem(desk, key, number);
    if (item) return ownComment(item, number);
  }
  return undefined;
}

/** The bot's comments, each with the key in its marker. */
export function ownComments(desk: Desk, places: readonly Timeline[] = desk.places): (OwnComment & { key: string })[] {
  return places.flatMap(({ items, number }) =>
    items.flatMap((item) => {
      const key = isOurs(desk, item) && /^<!-- towpath:(\S+) -->/.exec(item.body ?? "")?.[1];
      return key ? { ...ownComment(item, number), key } : [];
    }),
  );
}

export function isPosted(desk: Desk, key: string, on: number, body: string): boolean {
  return findItem(desk, key, on)?.body?.trimEnd() === withMarker(desk, key, body);
}

/** Posts a comment unless one with this key is there already. */
export async function postOnce(desk: Desk, key: string, on: number, body: string): Promise<OwnComment> {
  const { octokit, repo, createOnce } = desk.services.api;
  const timeline = desk.timeline(on);
  const find = (): OwnComment | undefined => findComment(desk, key, on) ?? findComment(desk, key);
  const create = async (request: object): Promise<OwnComment> => {
    const { data } = await octokit.issues.createComment({
      ...repo,
      issue_number: on,
      body: withMarker(desk, key, body),
      request,
    });
    timeline.wrote(data);
    return ownComment(data, on);
  };
  // An earlier run's pull request is not among the places that every job reads.
  // And a reply may have come from the App or from a job since this one last looked.
  if (!timeline.isRead || (desk.services.app && /^(reply|denied)-/.test(key))) await timeline.refresh();
  return find() ?? createOnce(create, () => timeline.refresh().then(find));
}

function ownComment({ id = 0, node_id = "", created_at = "" }: TimelineItem, on: number): OwnComment {
  return { id, nodeId: node_id, on, at: created_at };
}
