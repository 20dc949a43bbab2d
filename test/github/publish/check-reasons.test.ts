import { expect, test } from "@jest/globals";
import { createApi } from "../../../src/github/client/api.js";
import { Statuses } from "../../../src/github/publish/statuses.js";
import { passUnmanaged } from "../../../src/github/publish/unmanaged.js";
import { heldByOtherCheck, ORPHAN, startingCheck, unreadableCheck } from "../../../src/github/render/checks.js";
import { locate } from "../../../src/github/thread/locate.js";
import { Hub, MemoryGit, moveRef } from "../../local-github/index.js";
import { openPull } from "../../local-github/model/pulls.js";
import { commitOn, MemoryRepository } from "../../simulation/memory-repository.js";

const URL = "https://example.com/acme/notes";

/** The roll-up of a pull request without a run, once Towpath has looked at it with this check on its commit. */
async function rollUpAfter(check: object) {
  const hub = new Hub({ openApi: false });
  const repo = hub.addRepository({ owner: "acme", name: "notes", git: new MemoryGit() });
  const writer = hub.actor("writer");
  const base = commitOn(repo, [], repo.git.writeTree(undefined, { a: "1" }), "Start");
  const head = commitOn(repo, [base], repo.git.writeTree(base, { a: "2" }), "Change");
  moveRef(repo, writer, "refs/heads/main", base);
  moveRef(repo, writer, "refs/heads/mine", head);
  const { number } = openPull(repo, writer, { head: "mine", base: "main", title: "Mine" });
  const clock = { now: () => new Date(), sleep: async () => {} };
  const urls = { apiUrl: hub.url, graphqlUrl: `${hub.url}/graphql` };
  const services = {
    api: createApi({ token: () => hub.tokens.writer, fullName: repo.fullName, clock, fetch: hub.fetch, ...urls }),
    repository: new MemoryRepository(repo, writer, "", async (_, effect) => effect()),
    clock,
    url: URL,
    refPrefix: "refs/towpath",
    secrets: [],
  };
  await new Statuses(services).write(head, [{ name: "towpath", ...check }]);
  await passUnmanaged(services, await locate(services, number));
  return (await new Statuses(services).on(head)).get("towpath").state;
}

test.each([startingCheck(URL, 1), unreadableCheck(URL, 1), heldByOtherCheck(URL, 9)])(
  "a roll-up with the reason $reason is lifted, however it is worded",
  async (check) => {
    expect(await rollUpAfter({ ...check, description: "Other words" })).toBe("success");
  },
);

test.each([
  ["pending", "A run was asked for, and cannot start yet"],
  ["failure", "The saved run cannot be read"],
  ["pending", "Held by the run on pull request 9, which has this commit too"],
])("version 0.1.0's %s roll-up, %j, is lifted", async (state, description) => {
  expect(await rollUpAfter({ state, description })).toBe("success");
});

test.each([
  ORPHAN,
  { state: "pending", description: "Waiting: Review", url: `${URL}/pull/9` },
  { state: "failure", description: "The run was cancelled", url: `${URL}/pull/9` },
])("another run's roll-up, $description, stays", async (check) => {
  expect(await rollUpAfter(check)).toBe(check.state);
});
