import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, test } from "@jest/globals";
import { transport } from "../../../src/app/transport.js";
import { createApi } from "../../../src/github/client/api.js";

const JSON_TYPE = { "content-type": "application/json; charset=utf-8" };
const REPOSITORY = JSON.stringify({ description: "Größe" });

describe.each([
  ["the action", undefined],
  ["the App", transport],
])("in %s", (_, fetch) => {
  test.each<[string, (response: ServerResponse) => unknown]>([
    ["has moved", (first) => first.writeHead(301, { location: "/repositories/1" }).end()],
    ["never begins", (first) => first.destroy()],
    ["breaks off", (first) => first.writeHead(200, JSON_TYPE).write("{", () => first.destroy())],
  ])("a request gets the whole answer when the first %s", async (_, answerFirst) => {
    let requests = 0;
    const server = createServer((_, response) =>
      ++requests === 1 ? answerFirst(response) : response.writeHead(200, JSON_TYPE).end(REPOSITORY),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      const apiUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const clock = { now: () => new Date(), sleep: async () => {} };
      const { octokit, repo } = createApi({
        token: () => "made-up",
        fullName: "a/b",
        apiUrl,
        graphqlUrl: "",
        clock,
        fetch,
      });
      expect((await octokit.repos.get(repo)).data).toEqual({ description: "Größe" });
    } finally {
      server.close().closeAllConnections();
    }
  });
});
