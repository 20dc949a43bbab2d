import { expect, test } from "@jest/globals";
import { PassingFault } from "../../../src/retry.js";
import { readPush } from "../../../src/runtime/git/push-result.js";
import { WORKFLOW_CHECK_TIMEOUT } from "../../local-github/index.js";

const REF = "refs/heads/towpath/1-title";
const UNREACHED = "fatal: unable to access 'https://github.test/acme/notes.git/'";

function classify(why: string | undefined, stderr: string) {
  try {
    return readPush({ code: 1, stdout: why ? `!\tabc:${REF}\t[remote rejected] (${why})\n` : "", stderr }).kind;
  } catch (error) {
    return error instanceof PassingFault ? "passing" : "error";
  }
}

test.each([
  ["passing", WORKFLOW_CHECK_TIMEOUT, ""],
  ["passing", "Internal Server Error", ""],
  ["passing", "failure", "remote: fatal error in commit_refs"],
  ["passing", undefined, `${UNREACHED}: The requested URL returned error: 502`],
  ["refused", undefined, `${UNREACHED}: The requested URL returned error: 403`],
  ["refused", undefined, "error: RPC failed; HTTP 413\nfatal: the remote end hung up unexpectedly"],
  ["refused", "directory file conflict", ""],
  [
    "refused",
    "failed to update ref",
    `remote: cannot lock ref '${REF}': 'refs/heads/towpath' exists; cannot create '${REF}'`,
  ],
  ["refused", "words that nobody has seen before", ""],
  ["moved", "failed to update ref", `remote: cannot lock ref '${REF}': is at abc but expected def`],
  ["error", undefined, "fatal: bad object abc"],
])("a push is %s after %j and %j", (kind, why, stderr) => {
  expect(classify(why, stderr)).toBe(kind);
});
