import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { readModelError, readStreamedError } from "../../../src/runtime/agents/model-errors.js";
import { Watchdog } from "../../../src/runtime/agents/watchdog.js";
import { ERRORS, LIMIT_END } from "./vendor-errors.js";

const ANSWERS = Object.entries(ERRORS).flatMap(([vendor, errors]) =>
  Object.entries(errors).map(([cause, answer]) => ({ vendor, cause, ...answer })),
);

test.each(ANSWERS)("$vendor's answer for $cause is known", ({ vendor, cause, status, body, headers }) => {
  const endsAt = vendor === "anthropic" && ["quota", "subscription"].includes(cause) ? LIMIT_END : undefined;

  expect(readModelError(JSON.stringify(body), status, headers)).toMatchObject({ cause, endsAt });
  if (!headers) expect(readStreamedError(body)?.cause).toBe(cause);
});

test.each([
  [403, '{"error": {"code": "model_not_found", "message": "Project p does not have access to model m"}}', "model"],
  [403, "Forbidden", "key"],
  [400, '{"reason": "API_KEY_INVALID"}', "key"],
  [402, "", "credit"],
  [429, '{"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}', "quota"],
  [400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", "context"],
  [400, '{"type": "api_error", "message": "Bad picture"}', "other"],
  [404, "<html>Not Found</html>", "other"],
  [502, "The gateway could not ask for your credit balance", "outage"],
  [undefined, "You've hit your weekly limit · resets 3pm (UTC)", "subscription"],
  [404, "model: claude-1", "model"],
  [undefined, "A tool failed", "other"],
])("%s with %s means %s", (status, text, cause) => {
  expect(readModelError(text, status).cause).toBe(cause);
});

test.each([
  ["90", "2027-01-01T00:01:30Z"],
  ["Fri, 01 Jan 2027 02:00:00 GMT", "2027-01-01T02:00:00Z"],
  ["0", undefined],
  ["soon", undefined],
  ["9".repeat(30), undefined],
])("Retry-After: %s", (value, end) => {
  const { endsAt } = readModelError("", 429, { "retry-after": value }, new Date("2027-01-01T00:00:00Z"));

  expect(endsAt).toEqual(end && new Date(end));
});

test.each([null, "text", { type: "response.completed", response: { error: null } }])("%j is no error", (event) => {
  expect(readStreamedError(event)).toBeUndefined();
});

describe("the watchdog", () => {
  beforeEach(() => void jest.useFakeTimers());
  afterEach(() => void jest.useRealTimers());

  test.each([
    ["outage 300s", undefined],
    ["outage 300s outage", undefined],
    ["outage 30s outage 30s outage", undefined],
    ["outage 30s outage 40s outage", "model"],
    ["outage 30s outage ok 40s outage outage outage", undefined],
    ["rate 30s rate 40s rate-beside-another", undefined],
    ["quota ok quota quota", undefined],
    ["quota quota quota", "model"],
    ["credit", "model"],
    ["context context model 70s model", undefined],
    ["outage 600s outage 301s", "idle"],
  ])("after %s raises %s", (history, alarm) => {
    const watchdog = new Watchdog(15, 65);
    for (const word of history.split(" ")) {
      if (/^\d/.test(word)) jest.advanceTimersByTime(Number.parseInt(word, 10) * 1000);
      else if (word === "ok") watchdog.succeeded();
      else watchdog.failed({ cause: word.split("-")[0], detail: "" }, word.includes("beside"));
    }
    expect(watchdog.alarm).toBe(alarm);
  });
});
