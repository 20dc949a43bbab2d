import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { findToolPackage } from "../local-github/core/tool-packages.js";
import { refusal, setUp } from "../local-github/tests/fixture.js";

const MANUAL = "on: workflow_dispatch\njobs: {only: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}";

function webhookSchemas() {
  const require = createRequire(import.meta.url);
  const file = join(findToolPackage("@octokit/openapi-webhooks"), "generated/api.github.com.json");
  const { components } = JSON.parse(readFileSync(file, "utf8"));
  const options = { strict: false, validateFormats: false, validateSchema: false, inlineRefs: false, allErrors: true };
  const ajv = new (require("ajv/dist/2020.js"))({ ...options, code: { optimize: false } });
  ajv.addSchema({ components }, "webhooks");
  return (type: string, payload: object): string[] => {
    const validate = ajv.getSchema(`webhooks#/components/schemas/webhook-${type.replace(/[._]/g, "-")}`);
    return validate(payload) ? [] : validate.errors.map((error) => `${type}: ${error.instancePath} ${error.message}`);
  };
}

test("in this suite, a request that GitHub's OpenAPI description forbids is refused and recorded", async () => {
  const { github, at, writer } = await setUp();
  await writer.issues.create({ ...at, title: "One" });
  const comment = (body) => writer.issues.createComment({ ...at, issue_number: 1, body });
  await expect(comment(7)).rejects.toMatchObject(refusal(422, "body/body must be string"));
  await expect(writer.issues.listForRepo({ ...at, state: "shut" as any })).rejects.toMatchObject(
    refusal(422, "query/state"),
  );
  expect(github.violations.splice(0).map(({ kind }) => kind)).toEqual(["request", "request"]);
});

test("payloads match GitHub's webhook schemas", async () => {
  const { github, repo, at, writer, admin, openPull } = await setUp({ ".github/workflows/manual.yml": MANUAL });
  const problemsOf = webhookSchemas();
  const events: any[] = [];
  github.on("event", (event) => events.push(event));
  const issue = { ...at, issue_number: 1 };
  await writer.issues.create({ ...at, title: "One", labels: ["go"] });
  await writer.issues.createComment({ ...issue, body: "x" });
  await writer.issues.update({ ...issue, body: "b", labels: [], state: "closed" });
  const { pull, branch, sha } = await openPull();
  await repo.push("writer", { branch, files: { b: "b" } });
  await writer.issues.createComment({ ...at, issue_number: 2, body: "x" });
  const review = await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  await writer.pulls.dismissReview({ ...pull, review_id: review.data.id, message: "m" });
  await writer.repos.createCommitStatus({ ...at, sha, state: "success" });
  await writer.actions.createWorkflowDispatch({ ...at, workflow_id: "manual.yml", ref: "main" });
  await repo.enqueueMerge(2);
  await writer.pulls.merge(pull);
  await github.settled();
  const typeOf = ({ name, action }) => (action ? `${name}.${action}` : name);
  expect(new Set(events.map(typeOf)).size).toBe(16);
  expect([
    ...new Set(events.flatMap((event) => problemsOf(typeOf(event), JSON.parse(JSON.stringify(event.payload))))),
  ]).toEqual([]);
});
