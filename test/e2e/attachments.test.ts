import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { gate, Story, stageFor } from "../scenarios/scene.js";
import { SHELL_AGENT } from "../scenarios/shell-agent.js";

const PNG = readFileSync("docs/images/playground.png");
const sum = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");

/** Keeps its prompt, a checksum of each file that the prompt names, and whether it could change one. */
const LOOK = `printf '%s' "$prompt" > prompt.txt; files=$(grep -o '/[^ ]*/\\(attachments\\|prompt\\)-[^ ]*[a-z]' prompt.txt); sha256sum $files > sums.txt; for file in $files; do touch $file 2>/dev/null && echo $file >> changed.txt; done; true`;

async function open(isPrivate: boolean) {
  const steps = [{ id: "look", type: "prompt", prompt: `do: ${LOOK}` }, gate("end")];
  const stage = await stageFor({ sandbox: true, steps, config: { agents: SHELL_AGENT } });
  stage.repo.settings.private = isPrivate;
  const upload = (name: string, bytes: Buffer | string, more = {}) =>
    stage.github.uploads.add(stage.repo, name, Buffer.from(bytes), more).markdown;
  return { stage, upload };
}

test("in a public repository, pictures and text reach the sandbox as files, and the rest is named", async () => {
  const { stage, upload } = await open(false);
  const body = `It looks wrong.\n\n${upload("shot.jpg", PNG, { alt: "A hidden order" })}`;
  const story = await Story.open(stage, { by: "outsider", body });
  await story.post(upload("theirs.png", PNG), "outsider");
  await story.post(`${upload("AGENTS.md", Buffer.from("\ufeffCafé\n", "utf16le"))} ${upload("dump.zip", "PK\0\0")}`);
  await story.post(upload("huge.log", Buffer.alloc(10 * 2 ** 20 + 1, "a")));
  await story.post(upload("moved.log", "Moved", { redirect: `${stage.github.url}/user` }));
  await story.post(`${"Start. ".repeat(2000)}The middle matters. ${"End. ".repeat(2000)}`);
  await story.label();

  const [prompt, sums] = [await story.file("prompt.txt"), await story.file("sums.txt")];
  expect(sums).toMatch(new RegExp(`${sum(PNG)} .*-picture\\.png`));
  expect(sums).toMatch(new RegExp(`${sum("Café\n")} .*\\d-AGENTS\\.md\\.txt`));
  expect(sums).toMatch(/-discussion\.txt/);
  expect(await story.file("changed.txt")).toBeUndefined();
  expect(prompt).toMatch(/Read lines \d+ to \d+ of \S+-discussion\.txt/);
  expect(prompt).not.toMatch(/hidden order|The middle matters/);
  expect(prompt?.match(/Not fetched: "[^"]*"/g)?.join()).toMatch(/moved\.log.*huge\.log.*dump\.zip/);

  const { uploads, requests } = stage.github;
  expect(uploads.requests.filter(({ path }) => path.includes("/assets/"))).toHaveLength(1);
  expect(uploads.requests.filter(({ authorization }) => authorization)).toEqual([]);
  expect(requests.filter(({ path }) => path === "/user")).toEqual([]);
  expect(await story.last()).toMatch(/did not get 4 items[\s\S]*over 10 MiB[\s\S]*neither text nor/);
});

test("in a private repository, pictures come by their signed addresses, and a file that cannot is named", async () => {
  const { stage, upload } = await open(true);
  const picture = (alt: string) => upload("shot.png", PNG, { alt });
  const story = await Story.open(stage, { body: `It looks wrong.\n\n${picture("The empty list")}` });
  await story.post(`${picture("On a phone")}\n\n${upload("crash.log", "Crash\n")}`);
  await story.label();
  const comments = [{ path: "sums.txt", line: 1, body: picture("In the review thread") }];
  await story.review("REQUEST_CHANGES", "writer2", { body: picture("In the review"), comments });

  const prompt = (await story.file("prompt.txt")) as string;
  const labels = [...prompt.matchAll(/-picture\.png is "(.*?)"/g)].map(([, label]) => label);
  expect(labels.sort()).toEqual(["In the review", "In the review thread", "On a phone", "The empty list"]);
  expect((await story.file("sums.txt"))?.split(sum(PNG))).toHaveLength(5);
  expect(prompt).toMatch(/Not fetched: "crash\.log".*did not let the job download it/);
  expect(await story.status()).toMatch(/attachment `crash\.log`.*did not let the job download it/);
  expect(stage.github.uploads.requests.filter(({ authorization }) => authorization)).toEqual([]);
});
