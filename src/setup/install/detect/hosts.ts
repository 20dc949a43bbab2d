import type { Part, Stack } from "./commands.js";
import type { Tree } from "./tree.js";

const MAVEN_CENTRAL = ["repo.maven.apache.org", "repo1.maven.org"];

/** What adding a public package takes: the index, and the hosts that it sends downloads to. */
const REGISTRIES: Record<Stack, string[]> = {
  node: ["registry.npmjs.org"],
  python: ["pypi.org", "files.pythonhosted.org"],
  // The proxy redirects large modules to Google's storage.
  go: ["proxy.golang.org", "sum.golang.org", "storage.googleapis.com"],
  cargo: ["index.crates.io", "static.crates.io"],
  maven: MAVEN_CENTRAL,
  gradle: [...MAVEN_CENTRAL, "plugins.gradle.org", "plugins-artifacts.gradle.org"],
  dotnet: ["api.nuget.org", "globalcdn.nuget.org"],
  ruby: ["rubygems.org", "index.rubygems.org"],
  // Packagist holds no archives. Composer gets them through GitHub's API.
  php: ["repo.packagist.org", "packagist.org", "api.github.com", "codeload.github.com"],
  dart: ["pub.dev"],
  mix: ["repo.hex.pm", "builds.hex.pm"],
  swift: [],
};

/** Hosts that a file implies without naming them. */
const IMPLIED: readonly [files: RegExp, sign: RegExp, ...hosts: string[]][] = [
  [/^(yarn\.lock|\.yarnrc(\.yml)?)$/, /^/, "registry.yarnpkg.com", "repo.yarnpkg.com"],
  [/^package\.json$/, /"packageManager"\s*:\s*"yarn/, "registry.yarnpkg.com", "repo.yarnpkg.com"],
  [/\.gradle(\.kts)?$/, /\bgoogle\s*[({]/, "dl.google.com", "maven.google.com"],
  [/^pubspec\.yaml$/, /\bsdk:\s*["']?flutter/, "storage.googleapis.com"],
  [/^rust-toolchain(\.toml)?$/, /^/, "static.rust-lang.org"],
];

/** Registries that send downloads to another host. */
const DOWNLOADS: Record<string, string[]> = {
  "npm.pkg.github.com": ["pkg-npm.githubusercontent.com"],
  "maven.pkg.github.com": ["github-registry-files.githubusercontent.com"],
  "pkgs.dev.azure.com": ["*.vsblob.vsassets.io"],
};

const URL_TEXT = String.raw`(https?://[^\s"'<>,)\]]+)`;
const after = (lead: string, tail = ""): RegExp => new RegExp(lead + URL_TEXT + tail, "gim");
const setting = (names: string): RegExp =>
  after(String.raw`^[^#;\n]{0,200}?\b(?:${names})["']?\s*[=: ]\s*["']?(?:sparse\+)?`);
const tableUrl = (tables: string): RegExp => after(String.raw`^\[\[(?:${tables})\]\][^[]{0,500}?^url\s*=\s*["']`);
const INDEX_URL = setting("index[-_]url");

/** Where each tool's own files name a registry. Other addresses in them, such as git dependencies, are not registries. */
const SOURCES: readonly [files: RegExp | string, ...patterns: RegExp[]][] = [
  [/^(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pnpm-workspace\.yaml)$/, setting("registry|npmRegistryServer")],
  [/^(package-lock\.json|npm-shrinkwrap\.json|yarn\.lock)$/, after('resolved"?:? "', "/-/")],
  [/requirements.*\.txt$|^pip\.(conf|ini)$/, INDEX_URL, after(String.raw`^-i\s+`)],
  [
    /^(pyproject\.toml|uv\.toml|Pipfile)$/,
    INDEX_URL,
    tableUrl(String.raw`(?:tool\.(?:uv|poetry|pdm)\.)?(?:index|source)`),
  ],
  ["pnpm-lock.yaml", after("tarball: ", "/-/")],
  ["uv.lock", after('registry = "'), after('url = "', String.raw`\.whl"`)],
  ["poetry.lock", after(String.raw`^type = "legacy"\s+url = "`)],
  ["Cargo.lock", after(String.raw`^source = "sparse\+`)],
  ["go.env", after("^GOPROXY=")],
  ["pubspec.yaml", after(String.raw`\bhosted:\s*(?:name:.*\s+)?(?:url:\s*)?["']?`)],
  [".cargo/config", setting("index|registry")],
  [".cargo/config.toml", setting("index|registry")],
  ["Gemfile", after(String.raw`^\s*source[\s(]*["']`)],
  ["pom.xml", after(String.raw`<(?:plugin)?repository>(?:(?!</\w*repository>)[\s\S]){0,1000}?<url>\s*`)],
  [/\.gradle(\.kts)?$/, after(String.raw`\bmaven\s*[{(][^{}"']{0,200}["']`)],
  [/^nuget\.config$/i, after('<add [^>]{0,200}value="')],
  ["composer.json", after(String.raw`"type"\s*:\s*"composer"[^{}]{0,200}?"url"\s*:\s*"`)],
];

const IN_COMMAND = after(
  String.raw`(?:registry|index|index[-_]url|GOPROXY|HOSTED_URL|_MIRROR|--source| -i)["']?[= ]["']?(?:sparse\+)?`,
);

/**
 * The hosts that adding a package takes: each stack's public registry, and those that the project's files or `commands`
 * name, without the credentials or paths beside them.
 */
export function detectHosts(tree: Tree, parts: readonly Part[], commands: readonly string[]): string[] {
  const folders = [...new Set([".", ...parts.map(({ folder }) => folder)])].map(tree.enter);
  const findUrls = (text: string, patterns: RegExp[]): string[] =>
    patterns.flatMap((pattern) => [...text.matchAll(pattern)].map(([, url]) => url as string));
  const inFiles = folders.flatMap(({ named, text }) =>
    SOURCES.flatMap(([files, ...patterns]) =>
      (typeof files === "string" ? [files] : named(files)).flatMap((name) => findUrls(text(name), patterns)),
    ),
  );
  const inCommands = findUrls(commands.join("\n").replace(/'(\/\/\S+):_authToken/g, "registry=https:$1 "), [
    IN_COMMAND,
  ]);
  // An agent that could reach GitHub could push the project's code to any repository there.
  const unwanted = /^((www\.|codeload\.)?github\.com|localhost|127\.[\d.]+)(:\d+)?$/;
  const own = [...new Set([...inFiles, ...inCommands])]
    .filter((url) => URL.canParse(url))
    .map((url) => new URL(url).host)
    .filter((host) => /^[\w.-]+(:\d+)?$/.test(host) && !unwanted.test(host));
  const implied = folders.flatMap(({ named, text }) =>
    IMPLIED.flatMap(([files, sign, ...hosts]) => (named(files).some((name) => sign.test(text(name))) ? hosts : [])),
  );
  const downloads = Object.entries(DOWNLOADS).flatMap(([host, others]) => (own.includes(host) ? others : []));
  return [...new Set([...parts.flatMap(({ stack }) => REGISTRIES[stack]), ...implied, ...own, ...downloads])].sort();
}
