import { expect, test } from "@jest/globals";
import { createApi } from "../../../src/github/client/api.js";
import { deleteWaitingRelay } from "../../../src/github/publish/relay-runs.js";

test("a relay's run that GitHub makes only after the first look is deleted, and the project's own is not", async () => {
  const held = (id: number, name: string) => ({ id, path: `.github/workflows/${name}`, conclusion: "action_required" });
  let workflow_runs: object[] = [];
  const deleted: string[] = [];
  const clock = {
    now: () => new Date(),
    async sleep() {
      workflow_runs = [held(1, "ci.yml"), held(2, "towpath-relay.yml")];
    },
  };
  const fetch = async (url: string, { method }: RequestInit) => {
    if (method === "DELETE") deleted.push(new URL(url).pathname);
    return Response.json({ workflow_runs });
  };
  const apiUrl = "http://github.test";
  const api = createApi({ token: () => "made-up", fullName: "acme/notes", apiUrl, graphqlUrl: apiUrl, clock, fetch });
  await deleteWaitingRelay({ api, clock, job: new AbortController(), log() {} } as never, "abc");
  expect(deleted).toEqual(["/repos/acme/notes/actions/runs/2"]);
});
