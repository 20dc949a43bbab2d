import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { npmSettings, REGISTRY_HOST, type Registry, serveRegistry, TOKEN } from "../scenarios/private-registry.js";
import { gate, type Story, shell } from "../scenarios/scene.js";
import { agent, check, describeResults, runInSandbox } from "../scenarios/shell-agent.js";

let registry: Registry;
beforeAll(async () => {
  registry = await serveRegistry();
});
afterAll(() => registry.close());

/** All that people can read of a run: comments, logs, and every object in the repository. */
async function readEverything(story: Story) {
  const commits = story.git("log", "--all", "--patch", "--text", "--", ".", ":!.github/towpath");
  return [...(await story.said()), await story.status(), ...story.jobs().map(({ log }) => log), commits].join("\n");
}

function npmProject(packages: Record<string, object>) {
  const dependencies = Object.fromEntries(Object.keys(packages).map((name) => [name, "1.0.0"]));
  const installed = Object.entries(packages).map(([name, entry]) => [`node_modules/${name}`, entry]);
  const lock = { lockfileVersion: 3, packages: { "": { dependencies }, ...Object.fromEntries(installed) } };
  return { "package.json": JSON.stringify({ dependencies }), "package-lock.json": JSON.stringify(lock) };
}

test("npm installs a private package for the work, which can never read the token", async () => {
  const [old, added, open] = ["@acme/old", "@acme/new", "open"].map(registry.publish) as [object, object, object];
  // As set-ups do: settings, logs, a file's name, and a second token in exchange for the first.
  const spread = `[ -n "$NPM_TOKEN" ] || exit 0
    mkdir -p out ~/.docker ~/.cache/tool; echo "$NPM_TOKEN" | rev >~/.docker/config.json
    echo "machine a login b password $NPM_TOKEN" >~/.netrc; chmod 0 ~/.netrc
    echo "# $NPM_TOKEN" >>README.md; printf 'a\\0%s' "$NPM_TOKEN" >out/binary; ln -s "$NPM_TOKEN" out/link
    touch "out/$(node -p 'encodeURIComponent(process.env.NPM_TOKEN)')"
    printf 'user:%s' "$NPM_TOKEN" | base64 >/tmp/basic
    echo "//other/:_authToken=$(echo "$NPM_TOKEN" | rev)" | tee ~/.npmrc >~/.cache/tool/log`;
  // The pattern is spelled so that it does not find itself.
  const forms = "7f3a9[c]|c9a3f[7]|N2YzYTl[j]|ZjNhOW[M]|M2E5Y[w]";
  const places = ". /home/towpath /tmp/basic";
  const isClean = `! { env; find ${places} -printf '%p %l\\n'; grep -rsa '' ${places} --exclude-dir=.git --exclude-dir=.github; } | grep -aE '${forms}'`;
  const wanted = npmProject({ "@acme/old": old, "@acme/new": added, open });
  const has = (name: string) => `node -e 'require("${name}")'`;
  const story = await runInSandbox({
    secrets: { NPM_TOKEN: TOKEN },
    files: {
      ...npmProject({ "@acme/old": old }),
      ".npmrc": npmSettings(registry, `\${NPM_TOKEN}`),
      ".gitignore": "node_modules/\nout/\n",
      "spread.sh": spread,
      "is-clean.sh": isClean,
    },
    config: { setup: ["sh spread.sh", "npm ci"], secrets: { setup: "NPM_TOKEN" }, network: { hosts: REGISTRY_HOST } },
    steps: [
      agent("public", "sh is-clean.sh && npm install open && npm pkg set scripts.postinstall='sh is-clean.sh'"),
      check("first", `sh is-clean.sh && ${has("@acme/old")} && ${has("open")}`),
      shell("wants", writeFiles(wanted)),
      check("second", has("@acme/new")),
      gate("end"),
    ],
  });
  expect(await describeResults(story)).toMatch(
    /^✅ public ✅ first ✅ wants ❌ second\n.*a person must add it there first/s,
  );
  expect(registry.requests.filter(({ hasToken }) => hasToken).map(({ path }) => path)).toEqual([
    "/private/@acme/old/-/old-1.0.0.tgz",
  ]);

  // The next step that the comment names.
  await story.push(wanted, "admin", "main");
  await story.as("writer").pulls.updateBranch({ ...story.stage.repo.params, pull_number: (await story.pull()).number });
  await story.settled();
  await story.say("/retry");
  expect(await describeResults(story)).toBe("✅ public ✅ first ✅ wants ✅ second");
  expect(await readEverything(story)).not.toMatch(/7f3a9c|c9a3f7/);
});

function writeFiles(files: Record<string, string>) {
  return Object.entries(files)
    .map(([path, text]) => `echo ${Buffer.from(text).toString("base64")} | base64 -d >${path}`)
    .join("\n");
}

test("a build that goes by the times of files does not take the base's result for the work's", async () => {
  const install = '{ test -f out/package || { test -n "$NPM_TOKEN" && mkdir out && touch out/package; }; }';
  const build = "{ test out/built -nt source || cp source out/built; }";
  const story = await runInSandbox({
    secrets: { NPM_TOKEN: TOKEN },
    files: { source: "base\n", ".gitignore": "out/\n" },
    config: { setup: `${install} && ${build}`, secrets: { setup: "NPM_TOKEN" } },
    steps: [shell("edit", "echo work >>source"), gate("wait"), check("built", "grep work out/built")],
  });
  await story.say("/approve");
  expect(await describeResults(story)).toBe("✅ edit ✅ wait ✅ built");
});

test.each([{ sandbox: true }, { sandbox: false }])(
  "variables reach every kind of step, and a test's secret is masked in all its forms (sandbox: $sandbox)",
  async ({ sandbox }) => {
    const hasAll = `test "$LEVEL $EARLIER \${#API_KEY} $OTHER" = "3 exported 18 "`;
    const print = `echo "$API_KEY"; printf %s "$API_KEY" | base64; echo "$PEM" | grep second
      node -p 'encodeURIComponent(process.env.API_KEY)'`;
    const story = await runInSandbox({
      sandbox,
      secrets: { API_KEY: "made/up+key=5b1e77", PEM: "first-line-0c4d\r\nsecond-line-9e2f\n" },
      runnerEnv: { EARLIER: "exported", OTHER: "not passed" },
      files: { "print.sh": print },
      config: {
        env: { LEVEL: 3, OPENAI_API_KEY: "fake", MAVEN_OPTS: "-Xmx1g" },
        pass_env: "EARLIER",
        secrets: { test: ["API_KEY", "PEM"] },
        setup: hasAll,
      },
      steps: [
        check("prints", `${hasAll} && test "$OPENAI_API_KEY" = fake && sh print.sh`),
        shell("java", `case $MAVEN_OPTS in -Xmx1g${sandbox ? "*proxyHost*" : ""}) ;; *) exit 1 ;; esac`),
        {
          ...agent("build", ""),
          prompt: `do: ${hasAll} && test -z "$OPENAI_API_KEY" && sh print.sh && printf %s "$API_KEY" | base64 >leak && echo "$prompt" | rev >prompt\n{{ steps.prints.output.stdout }}`,
          report: true,
        },
        gate("end", { message: "{{ steps.prints.output.stdout }}" }),
      ],
    });
    expect(await describeResults(story)).toBe("✅ prints ✅ java ✅ build");
    expect(await story.file("leak")).toBeUndefined();
    expect(await story.file("prompt")).toContain("***\n***\n***\n***\n");
    expect(await readEverything(story)).not.toMatch(/5b1e77|77e1b5|line-9e2f|PTViMWU3/);
  },
);

test("a secret that the job lacks, or that is the job's own token, stops the run before an agent is called", async () => {
  const story = await runInSandbox({
    config: { secrets: { setup: "NPM_TOKEN" } },
    steps: [agent("build", "touch built"), gate("end")],
  });
  expect(await story.last()).toMatch(
    /`NPM_TOKEN` under `secrets`, which this job does not have.*gh secret set NPM_TOKEN/s,
  );

  const path = ".github/workflows/towpath.yml";
  const workflow = story.git("show", `main:${path}`).replace("secrets.NPM_TOKEN", "secrets.GITHUB_TOKEN");
  await story.push({ [path]: workflow }, "admin", "main");
  expect((await story.say("/retry")).reply).toContain("would give steps the job's GitHub token");
  expect(await story.status()).not.toContain("agent call");
});
