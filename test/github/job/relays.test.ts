import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { triggerOf } from "../../../src/github/job/trigger.js";
import { marker } from "../../../src/github/thread/markers.js";
import { holds, interpolate } from "../../local-github/actions/expressions.js";

const read = (name: string) => parse(readFileSync(`action/workflows/${name}.yml`, "utf8"));
const [working, relay, reviews] = ["towpath", "towpath-relay", "towpath-reviews"].map(read);

const LINE = `Text\n\n${marker("run")}`;
const head = (ref: string, full_name = "acme/notes") => ({ head: { ref, repo: { full_name } } });
const label = (name: string) => ({ labels: [{ name: "bug" }, { name }] });
const ORDINARY = { number: 7, body: "About towpath/ and Towpath", ...head("feature"), ...label("docs") };
const MARKED = [head("towpath/1-change"), label("towpath-run"), label("Towpath: qa"), { body: LINE }];

const contextsOf = (event: object, pull: object) => ({
  github: {
    repository: "acme/notes",
    event: { repository: { private: false }, pull_request: { ...ORDINARY, ...pull }, ...event },
  },
});

/** Whether the end of the relay's run starts the working job, on this pull request. */
function wakes(file: any, event: object, pull: object = {}, conclusion = "skipped") {
  const display_title = interpolate(file["run-name"], contextsOf(event, pull));
  const workflow_run = { display_title, conclusion, event: "pull_request", head_branch: "towpath/1-", head_sha: "" };
  const ended = { workflow: { name: file.name }, workflow_run };
  const starts = holds(working.jobs.towpath.if, { github: { event_name: "workflow_run", event: ended } }, "success");
  if (starts) expect(triggerOf("workflow_run", ended)).toEqual({ kind: "thread", number: 7 });
  return starts;
}

const passes = (event: object, pull: object = {}) => !holds(relay.jobs.towpath.if, contextsOf(event, pull), "success");

const edited = (changes: object) => ({ action: "edited", changes });
const EVENTS: [string, object, boolean][] = [
  ...["opened", "reopened", "synchronize", "closed"].map((action): [string, object, boolean] => [
    action,
    { action },
    true,
  ]),
  ["a retarget", edited({ base: { ref: { from: "main" } } }), true],
  ["a new title", edited({ title: { from: "Old" } }), false],
  ["another label", { action: "labeled", label: { name: "bug" } }, false],
];

test.each(EVENTS)("%s passes a pull request without a run for nothing, and never a marked one", (_, event, matters) => {
  expect([passes(event), wakes(relay, event)]).toEqual([true, false]);
  for (const pull of MARKED) expect([passes(event, pull), wakes(relay, event, pull)]).toEqual([false, matters]);
});

test.each([
  [{ action: "unlabeled", label: { name: "towpath-run" } }, {}],
  [{ action: "labeled", label: { name: "about towpath" } }, label("about towpath")],
  [edited({ body: { from: LINE } }), {}],
  [edited({ body: { from: "" } }), { body: LINE }],
])("a change of the marks passes nothing, and wakes the job: %j", (event, pull) => {
  expect([passes(event, pull), wakes(relay, event, pull)]).toEqual([false, true]);
});

test("an edit that keeps the hidden line, and a run that waits for approval, wake nothing", () => {
  expect(wakes(relay, edited({ body: { from: `Old ${LINE}` } }), { body: LINE })).toBe(false);
  expect(wakes(relay, { action: "synchronize" }, { body: LINE }, "action_required")).toBe(false);
});

test("a fork's push takes a job only where minutes are free, and a merge group always does", () => {
  const fork = head("main", "stranger/notes");
  const push = (isPrivate: boolean) => ({ action: "synchronize", repository: { private: isPrivate } });
  expect([passes(push(false), fork), wakes(relay, push(false), fork)]).toEqual([false, true]);
  expect([passes(push(true), fork), wakes(relay, push(true), fork)]).toEqual([true, false]);
  expect(passes({ ...push(true), merge_group: { head_sha: "a" } })).toBe(false);
});

test.each(["approved", "changes_requested", "dismissed"])("a review that is %s wakes only a run", (state) => {
  const event = { review: { state, body: "Fine", user: { type: "User" } } };
  expect([{}, ...MARKED].map((pull) => wakes(reviews, event, pull))).toEqual([false, true, true, true, true]);
});

test.each([
  ["/ask Why?", true],
  ["/towpath fix Rename it", true],
  ["> Quoted\r\n\r\n/ask Why?", true],
  ["Why? See test/fixtures", false],
  ["// a comment would help", false],
  ["", false],
])("in a review, %j wakes the job: %s", (body, starts) => {
  const user = { type: "User" };
  for (const pull of [{}, { body: LINE }]) {
    expect(wakes(reviews, { comment: { body, user } }, pull)).toBe(starts);
    expect(wakes(reviews, { review: { body, user, state: "commented" } }, pull)).toBe(starts);
    expect(wakes(reviews, { comment: { body, user: { type: "Bot" } } }, pull)).toBe(false);
  }
});
