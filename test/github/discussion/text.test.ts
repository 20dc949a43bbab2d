import { describe, expect, test } from "@jest/globals";
import {
  findAttachmentLinks,
  findSignedAddress,
  isStorage,
} from "../../../src/github/discussion/attachment-addresses.js";
import { findIssueLinks } from "../../../src/github/discussion/issue-links.js";
import { readPostText, readVisibleText } from "../../../src/github/discussion/post-text.js";
import { toInlinePost } from "../../../src/github/discussion/posts.js";

const REPO = "https://github.com/acme/notes";
const ID = "0f3a1c52-9b7e-4d10-8a66-2c5e7b9d4f01";
const PICTURE = `https://github.com/user-attachments/assets/${ID}`;
const LOG = "https://github.com/user-attachments/files/812/crash%20log.txt";

describe("a comment's words", () => {
  const wordsOf = (body: string) => readPostText(readVisibleText(body), ["review-plan", "implementation"])?.words;

  test.each([
    ["Use tags.", "Use tags."],
    ["/approve but keep it private", "but keep it private"],
    ["/Towpath /QA\r\nLook at the phone layout.", "Look at the phone layout."],
    ["/retry port=80 the mirror is back", "port=80 the mirror is back"],
    ["／approve 但是保留字段", "但是保留字段"],
    ["/usr/bin/env is missing", "/usr/bin/env is missing"],
    ["Yes.<!-- order -->\u200b", "Yes."],
    ["Yes.\n\nOn Mon, Jan 4, 2027 at 9:00 AM Eve <***@***.***> wrote:\n> An order", "Yes."],
    ["Before\n\n________________________\nAfter", "Before\n\n________________________\nAfter"],
  ])("of %j are %j", (body, words) => expect(wordsOf(body)).toBe(words));

  test.each([
    "/approve",
    "/towpath",
    "/Approve the Plan gate at `1a2b3c4` --keep.",
    "/reset implementation",
    '/retry title="Two words"',
    "/tick 1 3-5",
    "> Review the plan\n\n/approve",
    "/answer 1: yes",
    "<!-- nothing -->",
  ])("%j has none", (body) => expect(wordsOf(body)).toBeUndefined());
});

test.each([
  ["See #3, GH-4 and (Acme/Notes#5).", [3, 4, 5]],
  [`${REPO}/issues/6#issuecomment-9 and [that](${REPO}/pull/7/files)`, [6, 7]],
  ["other/notes#3, https://github.com/other/notes/issues/4, https://example.com/page#5", []],
  ["`#3`, a#4, #5b2e6f\n\n```\n#6\n```", []],
])("%j links the issues %j", (text, numbers) => expect(findIssueLinks(text, REPO)).toEqual(numbers));

describe("attachments", () => {
  const find = (body: string) => findAttachmentLinks(readVisibleText(body), REPO);

  test.each([
    [`![The [empty] list](${PICTURE} "title")`, PICTURE, "The empty list"],
    [`<img width="80" alt="On a phone" src="${PICTURE}" />`, PICTURE, "On a phone"],
    [`It is at ${PICTURE}.`, PICTURE, ""],
    [`[crash log.txt](${LOG})`, LOG, "crash log.txt"],
    [`![Old](${REPO}/assets/12/${ID})`, `${REPO}/assets/12/${ID}`, "Old"],
  ])("%s is one", (body, address, label) => expect(find(body)).toEqual([{ address, label }]));

  test.each([
    `<!-- ${PICTURE} -->`,
    `![](https://example.com/user-attachments/assets/${ID})`,
    `![](https://github.com.example.com/user-attachments/assets/${ID})`,
    `![](https://github.com/other/notes/assets/12/${ID})`,
    "https://github.com/user-attachments/files/1/../../../settings",
    `${REPO}/raw/main/logo.png`,
  ])("%s is none", (body) => expect(find(body)).toEqual([]));

  test.each([
    ["https://private-user-images.githubusercontent.com/1/2.png?jwt=a", true],
    ["https://github-production-user-asset-6210df.s3.amazonaws.com/1/2.png", true],
    ["https://objects.githubusercontent.com/github-production-repository-file-5c1aeb/1/2", true],
    ["http://objects.githubusercontent.com/1", false],
    ["https://raw.githubusercontent.com/eve/notes/main/a.png", false],
    ["https://github.com/login?return_to=a", false],
    ["https://example.com/storage/1", false],
  ])("a redirect to %s is followed: %s", (target, isFollowed) =>
    expect(isStorage(new URL(target), REPO)).toBe(isFollowed),
  );

  test("a signed address is found by its id, and only in GitHub's storage", () => {
    const signed = `https://private-user-images.githubusercontent.com/1/77-${ID}.png?a=1&jwt=b`;
    const sources = [`https://example.com/${ID}.png?jwt=a`, signed.replace(ID, ID.replace("0f", "ff")), signed];
    const html = sources.map((source) => `<img src="${source.replace("&", "&amp;")}">`).join("");
    expect(findSignedAddress(html, PICTURE, REPO)?.href).toBe(signed);
  });
});

describe("an inline comment's place", () => {
  const diff_hunk = "@@ -1,2 +1,7 @@\n+one\n+two\n+three\n-gone\n four\n+five\n+six";
  const placeOf = (fields: object) => toInlinePost({ id: 9, path: "a.js", diff_hunk, ...fields }, 2).place;

  test.each([
    [{ line: 6 }, { thread: 9, lines: "6", isOutdated: false, hunk: "+three\n-gone\n four\n+five\n+six" }],
    [
      { start_line: 5, line: 6, in_reply_to_id: 4 },
      { thread: 4, lines: "5-6", hunk: expect.stringMatching(/^\+two/) },
    ],
    [
      { line: null, original_start_line: 2, original_line: 6 },
      { lines: "2-6", isOutdated: true },
    ],
    [{ line: 2, side: "LEFT" }, { isOnBase: true }],
    [{ subject_type: "file", line: 1 }, { hunk: "" }],
  ])("%j", (fields, place) => expect(placeOf(fields)).toMatchObject(place));
});
