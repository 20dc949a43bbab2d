import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { secretsIn } from "../../src/runtime/agents/keys.js";
import { openSession, sealSession } from "../../src/runtime/agents/session-cipher.js";

const session = { agent: "claude", id: "one", files: { "a.jsonl": "transcript".repeat(1000) } };

test("a sealed session is small, shows nothing, and opens only with its secret", () => {
  const sealed = sealSession(session, "secret");

  expect(sealed.length).toBeLessThan(500);
  expect(sealed).not.toContain("transcript");
  expect(sealSession(session, "secret")).not.toBe(sealed);
  expect(openSession(`${sealed}\n`, "secret\n")).toEqual(session);
  expect(openSession(sealed, "other")).toBeUndefined();
});

test("a session that was cut or changed does not open", () => {
  const sealed = sealSession(session, "secret");

  fc.assert(
    fc.property(fc.nat(sealed.length - 5), (at) => {
      expect(openSession(sealed.slice(0, at), "secret")).toBeUndefined();
    }),
    { seed: 1, numRuns: 8 },
  );
  const body = sealed.lastIndexOf(".") + 1;
  const changed = sealed.slice(0, body) + (sealed[body] === "A" ? "B" : "A") + sealed.slice(body + 1);
  expect(openSession(changed, "secret")).toBeUndefined();
});

test("every key and log-in that is set is listed for masking", () => {
  const env = {
    ANTHROPIC_API_KEY: "a\n",
    OPENAI_API_KEY: "",
    COPILOT_GITHUB_TOKEN: "c",
    TOWPATH_SESSION_KEY: "s",
    PATH: "p",
  };

  expect(secretsIn(env)).toEqual(["a", "c", "s"]);
});
