import { isStatusComment, type Story } from "../playground/story.js";
import type { Call } from "./catalog-stage.js";
import { findBrokenPromises, MISFIT, type Move, type Sight } from "./promises.js";

export interface Play {
  story: Story;
  calls(): Call[];
  skip(seconds: number): void;
}

/** A way into a workflow's states. */
export interface Entrance {
  /** Starts the run. */
  open(): Promise<Play>;
  /** What is typed before the walk begins. */
  path?: string[];
  /** What is also typed wherever the run is under way or finished, since `/help` offers it there. */
  always?: string[];
  /** Also types a command that fits nowhere, and follows the advice in its refusal. */
  misfit?: boolean;
}

interface Place {
  /** The shortest known way there. */
  path: string[];
  entrance: Entrance;
  untried: string[];
}

/** Far more than any workflow needs. A walk that gets here finds new states without end. */
const MAX_MOVES = 400;

function readOffers(text: string): string[] {
  return [...text.matchAll(/`(\/[a-z][^`\n]*)`/g)].map(([, command]) => command as string);
}

/** The command as a person would type it, with `wish` as their own words. */
function fillIn(offer: string, wish: string): string {
  const command = offer === "/answer" ? "/answer <your words>" : offer;
  return command
    .replace(/<(numbers|items)>/, "1-2")
    .replace("<ids>", "1.1")
    .replace(/<[^>]+>/g, `Mind ${wish}.`);
}

async function look({ story, calls }: Play, after: number): Promise<Sight> {
  const [comments, pulls, labels] = await Promise.all([story.comments(), story.pulls(), story.labels()]);
  const own = comments.filter(({ user }) => user?.type === "Bot").map(({ id, body = "" }) => ({ id, body }));
  const statuses = own.filter(({ body }) => isStatusComment(body)).map(({ body }) => body);
  const [pull] = pulls;
  const files = pull && (await story.as("admin").pulls.listFiles({ ...story.params, pull_number: pull.number })).data;
  return {
    status: statuses.at(-1) ?? "",
    statuses,
    said: own
      .filter(({ id, body }) => id > after && !isStatusComment(body))
      .map(({ body }) => body)
      .join("\n\n"),
    labels,
    pulls,
    files: files?.map(({ filename }) => filename) ?? [],
    rollUp: pull && (await story.checks(pull.head.sha)).towpath,
    calls: [...calls()],
  };
}

/** As in "waiting for a decision: Review the plan". */
function nameOf({ status, said }: Sight): string {
  const standing = /^### \S+ (?:.*: )?(.*)/m.exec(status)?.[1] ?? "not started";
  const subject =
    standing === "waiting for a decision" ? /^\*\*(.+?)\*\*/m.exec(status) : /Reason code: `(.+)`/.exec(said);
  return [standing, subject?.[1]].filter(Boolean).join(": ");
}

/**
 * Types every command that the bot offers, in every state that those commands lead to. The offers are read from the status
 * comment and from what the bot last posted. Returns the offers by state, and each promise that a command did not keep.
 */
export async function walkOffers(entrances: Entrance[]) {
  const places = new Map<string, Place>();
  const offered = new Map<string, Set<string>>();
  const trials = new Set<string>();
  const broken: string[] = [];
  let wishes = 0;

  async function type(play: Play, offer: string): Promise<Pick<Move, "wish" | "reactions" | "after">> {
    const wish = `wish-${++wishes}`;
    // Long enough that no decision could be meant for the gate before.
    play.skip(3600);
    const { id } = await play.story.post(fillIn(offer, wish));
    await play.story.settled();
    return { wish, reactions: await play.story.reactions(id), after: await look(play, id) };
  }

  /** Goes to a place, and on from there for as long as there is something new to type. */
  async function explore(entrance: Entrance, way: string[]): Promise<void> {
    const play = await entrance.open();
    let sight = await look(play, 0);
    let cameFrom = "";
    for (const offer of way) {
      cameFrom = nameOf(sight);
      sight = (await type(play, offer)).after;
    }
    for (let path = way; wishes < MAX_MOVES; ) {
      const name = nameOf(sight);
      const isUnderWay = /^(waiting|finished)/.test(name);
      const offers = new Set([
        ...readOffers(`${sight.status}\n${sight.said}`),
        ...(isUnderWay ? (entrance.always ?? []) : []),
      ]);
      if (entrance.misfit && !sight.said.includes("command.not-now")) offers.add(MISFIT);
      const key = isUnderWay || cameFrom === "" ? name : `${name}, after ${cameFrom}`;
      // Only what carries on or starts again depends on where a pause or a cancel came.
      const isNew = (offer: string) => {
        const trial = `${offer} ${/^\/(continue|run)/.test(offer) ? key : name}`;
        return !trials.has(trial) && trials.add(trial);
      };
      const known = offered.get(key) ?? new Set();
      const place = places.get(key) ?? { path, entrance, untried: [] };
      const fresh = [...offers].filter((offer) => isNew(offer));
      if (fresh.length > 0) Object.assign(place, { path, entrance, untried: [...place.untried, ...fresh] });
      places.set(key, place);
      offered.set(key, new Set([...known, ...offers]));
      if (place.entrance === entrance) path = place.path;

      // Those that may come back here go first, which saves starting again.
      const here = place.untried.filter((offer) => offers.has(offer));
      const offer = here.find((one) => one.includes("<") || one === "/pause") ?? here.at(-1);
      if (offer === undefined) return;
      place.untried = place.untried.filter((one) => one !== offer);
      const outcome = await type(play, offer);
      const move = { offer, before: sight, ...outcome };
      broken.push(
        ...findBrokenPromises(move).map(
          (fault) => `${offer} at "${key}": ${fault}\n${outcome.after.said.slice(0, 400)}`,
        ),
      );
      [cameFrom, sight, path] = [name, outcome.after, [...path, offer]];
    }
    throw new Error(`The walk does not end: ${[...places.keys()].join("\n")}`);
  }

  for (const entrance of entrances) {
    await explore(entrance, entrance.path ?? []);
    for (;;) {
      const [key, place] = [...places].find(([, { untried }]) => untried.length > 0) ?? [];
      if (!place) break;
      const left = place.untried.length;
      await explore(place.entrance, place.path);
      if (place.untried.length < left) continue;
      broken.push(
        `"${key}" was not reached again by ${place.path.join(", ")}, for ${place.untried.splice(0).join(", ")}`,
      );
    }
  }
  const lines = [...offered].map(
    ([key, offers]) =>
      `- ${key}: ${[...offers]
        .filter((offer) => offer !== MISFIT)
        .sort()
        .map((offer) => `\`${offer}\``)
        .join(", ")}`,
  );
  return { broken, map: `${lines.sort().join("\n")}\n` };
}
