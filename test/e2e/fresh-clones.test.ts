import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, expect, test } from "@jest/globals";
import { JudgedProject, NOTES, ONE_TASK } from "../methods/judge/judged-project.js";
import { SEARCH } from "../playground/scripted/evidence-plays.mjs";
import { SCRIPTED_AGENT } from "../playground/scripted/files.js";
import { gate, type SceneOptions, type Story, shell, started } from "../scenarios/scene.js";

/** An agent that runs the prompt's `do:` lines, then repeats what it was told of set-up. */
const AGENT = `prompt=$(cat); eval "$(printf '%s\\n' "$prompt" | sed -n 's/^do: //p')" || exit 1
printf '%s\\n' "$prompt" | sed -n '/^# Set-up fails/,/^<.output>/p'; echo Done.`;

const agent = (id: string, script: string, more: object = {}) => ({
  ...{ id, type: "prompt", prompt: `do: ${script}` },
  ...more,
});
const check = (id: string, script: string, more: object = {}) =>
  shell(id, script, { commit: false, covers: "diff", continue_on_error: true, ...more });

function run({ config, ...options }: SceneOptions) {
  return started({
    sandbox: true,
    config: { agents: { "*": { command: ["sh", "-c", AGENT] } }, ...config },
    ...options,
  });
}

const results = async (story: Story) => (await story.status()).match(/(✅|❌) \w+/g)?.join(" ");
const setUps = (story: Story) => story.jobs().flatMap(({ log }) => log.match(/Set-up of [^:]*/g) ?? []);

const resources: { close(): void }[] = [];
afterEach(() => {
  for (const resource of resources.splice(0)) resource.close();
});

function createProjectWithSubmodule() {
  const folder = mkdtempSync(join(tmpdir(), "towpath-project-"));
  resources.push({ close: () => rmSync(folder, { recursive: true }) });
  const script = `git init -qb main && git update-index --add --cacheinfo 160000,${"1".repeat(40)},sub &&
    git -c user.name=a -c user.email=a@example.com commit -qm Start`;
  execFileSync("sh", ["-c", script], { cwd: folder, env: { PATH: process.env.PATH } });
  return folder;
}

/** A registry on an address that the sandbox's proxy is asked for. It serves each path as its own content. */
async function serveRegistry() {
  const asked: string[] = [];
  const server = createServer(({ url = "" }, answer) => {
    asked.push(url);
    answer.end(url.slice(1));
  });
  resources.push(server);
  await once(server.listen(0, "127.0.0.2"), "listening");
  const { port } = server.address() as AddressInfo;
  const get = `node -e 'const p = process.env.http_proxy && new URL(process.env.http_proxy), u = "http://127.0.0.2:${port}/" + process.argv[1];
    http.get(p ? { host: p.hostname, port: p.port, path: u } : u, (r) => r.statusCode === 200 ? r.pipe(process.stdout) : process.exit(7))'`;
  return { asked, get };
}

test.each([{ sandbox: true }, { sandbox: false }])(
  "checks, read-only steps and plain scripts see nothing that an agent left outside its commit (sandbox: $sandbox)",
  async ({ sandbox }) => {
    const tmp = sandbox ? "/tmp" : "$TMPDIR";
    const outside = [
      `${tmp}/left`,
      "deps/left",
      "out/left",
      "sub/left",
      ...(sandbox ? ["/home/towpath/left", "/var/tmp/left"] : []),
    ];
    const leave = `mkdir -p out && touch ${outside.join(" ")} && echo edited >deps/a`;
    const isClean = `${outside.map((path) => `test ! -e ${path}`).join(" && ")} && test "$(cat deps/a)" = two`;
    const runFolder = ".specify/workflows/runs/*";
    const story = await run({
      sandbox,
      project: createProjectWithSubmodule(),
      files: { ".gitignore": "deps/\nout/\n", lock: "one\n" },
      config: { setup: "mkdir -p deps && cp lock deps/a", test: `${isClean} && test ! -e out` },
      steps: [
        shell("make", `mkdir out && echo built >out/app && echo note >${tmp}/note`),
        agent("build", `test -f ${tmp}/note && echo two >lock && ${leave} && echo broken >out/app`),
        agent("notes", `cd ${runFolder} && touch notes`),
        check("first", `${isClean} && test ! -e out && ${leave} && cd ${runFolder} && test ! -e notes && touch log`),
        check("second", `${isClean} && test -f ${runFolder}/inputs.json`),
        shell("tests", "{{ config.test }}", { commit: false }),
        agent("qa", `${isClean} && test -f ${runFolder}/notes && ${leave} && touch .eslintcache`, { read_only: true }),
        shell(
          "plain",
          `${isClean} && test "$(cat out/app ${tmp}/note | xargs)" = "built note" && test -f ${runFolder}/log`,
        ),
        gate("end"),
      ],
    });

    expect(await results(story)).toBe("✅ make ✅ build ✅ notes ✅ first ✅ second ✅ tests ✅ qa ✅ plain");
    expect(story.git("diff", "--name-only", "main", (await story.pull()).head.sha)).toBe("lock");
    // The shared folder, one clone for all that look at the commit, and the shared folder once more.
    expect(setUps(story)).toEqual(
      [sandbox ? "the base" : "the work", "the work", "the work"].map((of) => `Set-up of ${of}`),
    );
  },
);

test("only the base's set-up has the open network; a new package needs a listed host", async () => {
  const { asked, get } = await serveRegistry();
  const install = `cache=~/.npm/_cacache; mkdir -p $cache deps
    for name in $(cat lock); do [ -s $cache/$name ] || ${get} $name >$cache/$name || exit 1; cp $cache/$name deps; done`;
  const story = await run({
    files: { ".gitignore": "deps/\n", lock: "old\n", "install.sh": install },
    config: { setup: "sh install.sh" },
    steps: [
      agent("edit", "echo text >>README.md && echo poison >/home/towpath/.npm/_cacache/old"),
      check("cached", 'test "$(cat deps/old)" = old'),
      agent("add", "echo new >>lock"),
      check("added", 'test "$(cat deps/new)" = new', { continue_on_error: false }),
      gate("end"),
    ],
  });
  expect(asked).toEqual(["/old"]);
  expect(await results(story)).toBe("✅ edit ✅ cached ✅ add ❌ added");
  expect(await story.last()).toMatch(/fails on this work's files.*list `127\.0\.0\.2` under `network\.hosts`/s);

  await story.configure({ network: { hosts: ["127.0.0.2"] } });
  expect((await story.say("/retry")).reply).toContain("Decide end");
  expect(await story.checks()).toMatchObject({ "towpath/added": "success" });
});

test("a host that is listed while the run waits can be reached after the next decision", async () => {
  const { get } = await serveRegistry();
  const story = await run({ steps: [gate("first"), shell("fetch", `${get} new >new.txt`), gate("end")] });
  await story.configure({ network: { hosts: ["127.0.0.2"] } });
  await story.say("/approve");
  expect(await story.file("new.txt")).toBe("new");
});

test("a command that always downloads keeps working until the work changes what it reads", async () => {
  const { get } = await serveRegistry();
  // Like a virtual environment's, the installed program names its folder.
  const install = `mkdir env && ${get} $(cat wanted) >env/package && echo "cat $PWD/env/package $PWD/built" >env/run`;
  const story = await run({
    files: { ".gitignore": "env/\nbuilt\n", wanted: "one\n", source: "-old\n" },
    config: { setup: [install, "cp source built"] },
    steps: [
      agent("docs", "echo text >notes.md"),
      check("reused", 'test "$(sh env/run)" = one-old', { covers: "notes.md" }),
      agent("code", "echo -new >source"),
      check("rebuilt", 'test "$(sh env/run)" = one-new', { covers: "source" }),
      agent("upgrade", "echo two >wanted"),
      check("stopped", "true"),
      gate("end"),
    ],
  });
  expect(await results(story)).toBe("✅ docs ✅ reused ✅ code ✅ rebuilt ✅ upgrade ❌ stopped");
  expect(await story.last()).toMatch(/the work changed files that it reads.*list `127\.0\.0\.2`/s);
});

test.each([{ sandbox: true }, { sandbox: false }])(
  "a set-up that the work broke fails the check and reaches the agent; one that the base fails pays no agent (sandbox: $sandbox)",
  async ({ sandbox }) => {
    const story = await run({
      sandbox,
      files: { broken: "" },
      config: { setup: "if [ -e broken ]; then echo The lock file is bad; exit 3; fi" },
      steps: [
        agent("build", "[ -e broken ] && rm broken || touch broken; date +%N >work", { report: true }),
        check("checks", "true"),
        gate("end", { message: "Printed {{ steps.checks.output.stdout }}", revise: "build" }),
      ],
    });
    expect((await story.said()).join()).toMatch(/That is on the base branch.*The lock file is bad/s);
    expect(await story.status()).not.toContain("agent call");

    await story.push({ broken: null }, "admin", "main");
    expect((await story.say("/retry")).reply).toContain("Printed The lock file is bad");
    expect(await story.checks()).toMatchObject({ "towpath/checks": "failure" });

    expect((await story.say("/revise Fix it.")).reply).toMatch(/Set-up fails.*The lock file is bad/s);
    expect(await story.checks()).toMatchObject({ "towpath/checks": "success" });
  },
);

test("a check has no program that only the base's set-up installs, and the next agent sees what the check saw", async () => {
  const tool = "/home/towpath/.local/bin/mylint";
  const left = "deps/extra sub/left /tmp/fixture /home/towpath/left";
  const isAsChecked = `! ls -d ${left} ${tool} 2>/dev/null | grep . && test "$(cat deps/a)" = one`;
  const story = await run({
    project: createProjectWithSubmodule(),
    files: {
      ".gitignore": "deps/\n",
      postinstall: `mkdir -p ~/.local/bin && echo true >${tool} && chmod +x ${tool}`,
      generated: "made\n",
      same: "same\n",
    },
    config: { setup: "sh postinstall && mkdir deps && echo one >deps/a && echo made >generated && echo same >same" },
    steps: [
      shell("note", "touch /tmp/note"),
      agent("build", `mylint && : >postinstall && touch ${left} && echo patched >deps/a && echo mine >generated`),
      check("lint", "mylint"),
      agent("again", `${isAsChecked} && test -f /tmp/note && echo "$prompt" | grep 'made from: .generated.$'`),
      gate("end"),
    ],
  });
  expect(await results(story)).toBe("✅ note ✅ build ❌ lint ✅ again");
  expect(setUps(story)).toEqual(["the base", "the work", "the work"].map((of) => `Set-up of ${of}`));
});

test("a program that set-up downloads is taken from the base until the work changes what its command reads", async () => {
  const { get } = await serveRegistry();
  // Like `curl … | sh`, it passes when the download fails.
  const download = `if ${get} $(cat wanted) >~/tool; then chmod +x ~/tool; else rm ~/tool; fi`;
  const install = `mkdir -p ~/.cache/pip; [ -s ~/.cache/pip/a ] || ${get} a >~/.cache/pip/a`;
  const story = await run({
    files: { wanted: "true\n", "install.sh": `${install}\n` },
    config: { setup: [download, "sh install.sh"] },
    steps: [
      agent("edit", "echo true >>install.sh"),
      check("kept", "~/tool", { covers: "README.md" }),
      agent("breaks", "echo false >>install.sh"),
      check("blamed", "true", { covers: "README.md" }),
      agent("upgrade", "echo true >>install.sh && echo pwd >wanted"),
      check("stopped", "true"),
      gate("end"),
    ],
  });
  expect(await results(story)).toBe("✅ edit ✅ kept ✅ breaks ❌ blamed ✅ upgrade ❌ stopped");
  expect(await story.last()).toMatch(/`~\/tool` was not installed.*list `127\.0\.0\.2`/s);
});

test("the check of a goal sees uncommitted work, in a copy where it can write", async () => {
  const script = `prompt=$(cat); case $prompt in *"# Role: Goal"*) test -f src/search.js && touch cache || exit 1 ;; esac
    printf %s "$prompt" | "$0" "$1"`;
  const story = await started({
    sandbox: true,
    issue: { type: "Bug" },
    config: {
      agents: { "*": { command: ["sh", "-c", script, process.execPath, SCRIPTED_AGENT] } },
      workflows: { "spec-plan-build": { inputs: { auto_qa: false, auto_describe: false } } },
    },
  });
  expect((await story.say("/goal It is tidy.")).reply).toContain("Review the code");
  expect(await story.file("cache")).toBeUndefined();
});

test("the judge tests what set-up builds from the very commit", async () => {
  const play = { tests: { 1.1: SEARCH.tests["2.1"] }, stubs: SEARCH.stubs };
  const build = {
    "parts/remove.js": SEARCH.builds[2][0]["src/remove.js"],
    "src/remove.js": 'export * from "../build/remove.js";',
  };
  const project = new JudgedProject(
    { ...NOTES, ...ONE_TASK, "parts/remove.js": "export const remove = (notes) => notes;\n" },
    { ...play, builds: { 1: [build] } },
    { setup: "cp -R parts build" },
  );
  expect(await project.judge()).toMatchObject({ status: "completed" });
  expect(project.calls("builder")).toHaveLength(1);
});

test("steps with `setup: false` run no set-up, and a step beside one waits for its own", async () => {
  const bare = (id: string, script: string, more = {}) =>
    agent(id, `test ! -e made && ${script}`, { setup: false, ...more });
  const either = { id: "either", type: "if", condition: "{{ item == 1 }}" };
  const story = await run({
    files: { ".gitignore": "made\n" },
    config: { setup: "touch made" },
    steps: [
      bare("look", "true", { read_only: true }),
      bare("spec", 'mkdir -p "$SPECIFY_FEATURE_DIRECTORY" && echo Spec > "$SPECIFY_FEATURE_DIRECTORY/spec.md"'),
      gate("first"),
      {
        ...{ id: "both", type: "fan-out", items: [1, 2], max_concurrency: 2 },
        // biome-ignore lint/suspicious/noThenProperty: the format's own key
        step: { ...either, then: [bare("plan", "true")], else: [agent("build", "cp made built.txt")] },
      },
      gate("second"),
    ],
  });
  expect([await story.last(), setUps(story)]).toEqual([expect.stringContaining("Decide first"), []]);

  expect((await story.say("/approve")).reply).toContain("Decide second");
  // The work differs from the base by its spec alone.
  expect([await story.file("built.txt"), setUps(story)]).toEqual(["", ["Set-up of the base"]]);
});
