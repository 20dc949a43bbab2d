import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { secretsIn } from "../../../src/runtime/agents/keys.js";
import { decryptSession, encryptSession } from "../../../src/runtime/agents/session-cipher.js";

const session = { agent: "claude", id: "one", files: { "a.jsonl": "transcript".repeat(1000) } };

test("an encrypted session is small, shows nothing, and opens only with its secret", () => {
  const encrypted = encryptSession(session, "secret");

  expect(encrypted.length).toBeLessThan(500);
  expect(encrypted).not.toContain("transcript");
  expect(encryptSession(session, "secret")).not.toBe(encrypted);
  expect(decryptSession(`${encrypted}\n`, "secret\n")).toEqual(session);
  expect(decryptSession(encrypted, "other")).toBeUndefined();
});

test("a session that was cut or changed does not open", () => {
  const encrypted = encryptSession(session, "secret");

  fc.assert(
    fc.property(fc.nat(encrypted.length - 5), (at) => {
      expect(decryptSession(encrypted.slice(0, at), "secret")).toBeUndefined();
    }),
    { seed: 1, numRuns: 8 },
  );
  const body = encrypted.lastIndexOf(".") + 1;
  const changed = encrypted.slice(0, body) + (encrypted[body] === "A" ? "B" : "A") + encrypted.slice(body + 1);
  expect(decryptSession(changed, "secret")).toBeUndefined();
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
