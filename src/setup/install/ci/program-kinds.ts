import { posix } from "node:path";

/** What a program is for. `extra` is what CI does beside the tests, such as audits, benchmarks and reports. */
export type Kind =
  | "ship"
  | "docker"
  | "server"
  | "test"
  | "system"
  | "install"
  | "generate"
  | "build"
  | "lint"
  | "rewrite"
  | "extra"
  | "unknown"
  | "noise";

const join = (...sources: string[]): RegExp => new RegExp(`^(?:${sources.join("|")})(?= |$)`);
const r = String.raw;

/** Programs that only handle files. */
export const CHORE = join("cp|mv|rm|ln|mkdir|touch|chmod|sed|echo|cat|git|curl|wget|tar|unzip|find");

/** Programs that only start another. */
const WRAPPER = join(
  r`\w+=\S*|sudo(?: -\w+)*|env|time|exec|command(?! -[vV])|timeout \S+|retry|cross-env|corepack(?= yarn| pnpm)`,
  r`xvfb-run(?: -\S+(?: \d+ \d+x\S+)?)*|dbus-run-session|dotenv(?: -e \S+)* --|(?:npx|bunx|pnpx|uvx|c8|nyc)(?: -\S+)*`,
  r`(?:npm|pnpm|yarn) (?:exec|dlx)(?: -\S*)*|bun x|(?:bundle|composer) exec|pipx run|fvm|rustup run \S+|(?:ba|z)?sh(?: -[eux]+)*(?= [^-])`,
  r`(?:uv|poetry|pipenv|pdm|rye|pixi|conda) run(?: (?:--(?:with|group|extra|python|package|project|directory|only-group|env-file)|-[pen]) \S+| -\S*)*`,
  r`(?:python[\d.]*|php)(?: -[XWd] ?\S+| -[a-ln-zA-Z]+)*(?: -m)?(?= [^-])|coverage run(?: --(?:source|rcfile) \S+| --\S+| -[ap])*(?: -m)?`,
);

const NODE = r`(?:npm|pnpm|yarn|bun)(?: (?:--prefix|--dir|--cwd|-C|--filter|-F) \S+| -\S+)*`;
const CARGO = r`cargo(?: \+\S+| -\S+)*`;
const MAVEN = r`mvnw?`;
const GRADLE = r`gradlew?`;
const ANY = r`(?: \S+)*?`;

/** The first rule that matches decides. */
const RULES: [Kind, RegExp][] = [
  [
    "ship",
    join(
      r`(?:${NODE}(?: npm)?|${CARGO}|poetry|uv|hatch|flit|pdm|lerna|changeset|jsr|deno|dotnet|(?:dart|flutter) pub) publish`,
      r`twine upload|(?:gem|git|docker|podman|nuget|dotnet nuget|helm) push|mix hex\.publish|docker login|docker${ANY} --push`,
      r`${MAVEN}${ANY} (?:deploy|release:\S+|sonar:sonar|\S*coveralls\S*|jib:build)|${GRADLE}${ANY} \S*(?:publish(?!ToMavenLocal)|upload|deploy|sonar|coveralls)\S*`,
      r`\S*(?:codecov|coveralls|codacy|cc-test-reporter|sonar-?scanner)\S*|semantic-release|release-it|goreleaser|gh-pages|pkg-pr-new|nx-cloud|chromatic`,
      r`gh|aws|gcloud|gsutil|az|kubectl|scp|ssh|sftp|rsync${ANY} \S+:\S*|vercel|netlify|heroku|flyctl|surge|fastlane|mkdocs gh-deploy`,
      r`(?:firebase|wrangler|serverless|sls|cdk|sam|fly|cap|kamal) (?:\S+ )?deploy|(?:terraform|tofu) apply|pulumi up|helm (?:install|upgrade)`,
      r`curl${ANY} (?:-[TFd]|--upload-file|--data\S*|--form|-X ?(?:POST|PUT)|\S*codecov\S*)`,
    ),
  ],
  [
    "noise",
    join(
      r`\S+ (?:--version|-version|-v?V|version|--help|--list-\w+)$|(?:node|npm|yarn|pnpm|ruby|php|mvnw?|gradlew?) -v$`,
    ),
  ],
  ["noise", join(r`apt(?:-get)?(?: -\S+)* (?:update|clean)|rustup (?:show|toolchain list|default$)|command -V`)],
  ["docker", join(r`docker|docker-compose|podman|podman-compose|kind|minikube|k3d|cross|supabase start|wp-env|sail`)],
  ["server", join(r`systemctl (?:re)?start|service \S+ (?:re)?start|/etc/init\.d/\S+|pg_ctl\S*|redis-server|mongod`)],
  ["system", join(r`apt|apt-get|add-apt-repository|apt-key|dpkg|snap|brew|apk|yum|dnf|sysctl|locale-gen|rustup`)],
  [
    "extra",
    join(
      r`(?:${NODE}|${CARGO}|composer|bundle) (?:audit|outdated|pack|package|bench|deny|doc|fuzz|miri|udeps|semver-checks|validate|normalize|clean)`,
      r`pre-commit|prek|commitlint|pip-audit|safety|govulncheck|bundler?-audit|brakeman|importmap audit|snyk|trivy|twine|sphinx-build|mkdocs|build`,
      r`(?:uv|poetry|hatch|pdm) build|coverage|go tool cover|genhtml|lcov|reportgenerator|dotnet pack|flutter build|playwright install-deps|${CARGO} llvm-cov (?:report|clean)`,
    ),
  ],
  [
    "build",
    join(
      r`${MAVEN}${ANY} -D ?(?:skipTests|maven\.test\.skip)(?:=true)?|${GRADLE}${ANY} -x test|${CARGO}${ANY} --no-run`,
    ),
  ],
  ["install", join(r`[tn]ox${ANY} --(?:notest|install-only)`)],
  [
    "test",
    join(
      r`jest|vitest|_?mocha|ava|tap|tape|uvu|borp|jasmine|karma|playwright test|cypress run|(?:node|tsx)${ANY} --test|(?:bun|deno|ng|react-scripts|craco|hardhat|forge) test`,
      r`py\.?test|unittest|nose2|nosetests|(?:manage\.py|django-admin|django|setup\.py|hatch) test|runtests\.py|behave`,
      r`(?:node|tsx|ruby|(?:go|deno|${CARGO}) run)${ANY} (?:\./)?tests?(?:[/._-]\S*)?`,
      r`go test|gotestsum|ginkgo|richgo test|${CARGO}(?: hack${ANY})? (?:test|nextest|llvm-cov|tarpaulin|insta test)`,
      r`${MAVEN}${ANY} (?:test|verify|package|install|integration-test)|${GRADLE}${ANY} (?:\S*:)?(?:build|check|(?!connected|assemble|compile|lint)\w*[tT]est(?!Classes)\w*)|sbt${ANY} \S*test`,
      r`${MAVEN}(?: -\S+)*$|dotnet test|rspec|cucumber|rails test\S*|rake$|(?:simple-)?phpunit\S*|pest|paratest|behat|codecept run|artisan test`,
      r`(?:dart|flutter|very_good|mix|swift|zig build|bazel|meson|stack|cabal|lein) test|(?:dart|pub) run (?:test|build_runner test|coverage:test_with_coverage)|ctest|bats`,
    ),
  ],
  [
    "install",
    join(
      r`${NODE} (?:ci|install|i|add|clean-install)|yarn(?: -\S+)*$|nci|corepack|(?:uv )?pip[\d.]* (?:install|sync)|pipx|venv|virtualenv|playwright install|cypress install`,
      r`(?:uv|poetry|pipenv|pdm|rye) (?:sync|install|venv|python|tool install|config|env use|self)|go (?:mod download|get|install)|${CARGO} (?:fetch|install|binstall)`,
      r`bundle(?: install| config|$)|gem install|composer(?: -\S+)* (?:install|update|require|config|global)|dotnet (?:tool |workload )?(?:restore|install)`,
      r`(?:dart|flutter) (?:pub|packages) (?:get|upgrade|global activate)|melos (?:bootstrap|bs)|mix (?:deps\.get|local\.\w+)|${MAVEN}${ANY} dependency:\S+`,
    ),
  ],
  [
    "generate",
    join(
      r`\S+ generate|protoc|grpc_tools\.protoc|graphql-codegen|mockgen|mockery|wire|swag init|svelte-kit sync|nux[it] prepare|flutter gen-l10n`,
      r`(?:dart|flutter)(?: pub)? run build_runner|(?:prisma|sqlx|manage\.py|artisan|alembic|knex|drizzle-kit) (?:migrate\S*|db|upgrade|key:generate)|(?:rails|rake) db:\S+`,
    ),
  ],
  [
    "rewrite",
    join(
      r`(?:prettier|eslint|biome|ruff|gofmt|goimports)${ANY} (?:--write|--fix|-w)|go (?:fmt|mod tidy)(?! -diff)`,
      r`(?:${CARGO} fmt|black|isort|ruff format|dart format|dotnet format|mix format|deno fmt|php-cs-fixer fix|pint)(?!.*(?:--check|--dry-run|--test|--diff|--set-exit|--verify))`,
    ),
  ],
  [
    "lint",
    join(
      r`eslint|prettier|biome|oxlint|xo|standard|stylelint|(?:vue-)?tsc${ANY} --noEmit|svelte-check|knip|tsd|(?:next|ng|deno) (?:lint|fmt|check)`,
      r`ruff|flake8|black|isort|mypy|(?:based)?pyright|pyrefly|pylint|ty check|pycodestyle|codespell|typos|go vet|gofmt|golangci-lint|staticcheck|${CARGO} (?:fmt|clippy|check)`,
      r`rubocop|standardrb|phpstan|psalm|phpcs|php-cs-fixer|pint|(?:dart|flutter) (?:analyze|format)|dotnet format|mix (?:format|credo)`,
    ),
  ],
  [
    "build",
    join(
      r`(?:go|${CARGO}|dotnet|swift|vite|next|ng|zig) build|tsc|tsup|rollup|webpack|cmake|ninja|meson|configure|mix compile`,
    ),
  ],
  [
    "noise",
    join(
      r`echo|printf|ls|cat|pwd|which|command -v|type|env|printenv|uname|df|du|free|nproc|tree|date|sleep|exit|true|test|\[|:|grep|head|tail|wc|tee|diff|jq`,
      r`git (?:diff|status|log|show|fetch|rev-parse|ls-files|submodule|lfs)|lscpu|go (?:env|mod verify|list)|pip[\d.]* (?:list|freeze|show|check|cache)|uv (?:pip list|cache|tree)`,
      r`${NODE} (?:ls|list|config get|store|cache)|rustc|flutter (?:doctor|config)|dotnet --info|poetry (?:check|show|env info)|composer (?:show|diagnose)`,
    ),
  ],
];

/** What a script, a task or a step is for, going by its name. The first that matches decides. */
const NAMES: [Kind, RegExp][] = [
  [
    "ship",
    /\b((?<!(prisma|db|migrate) )deploy|publish(?! to maven local)|upload)|(?<!\b(test|lint|clippy|check|assemble|build) .*)\brelease/,
  ],
  ["install", /\b(install|deps|dependencies|bootstrap|setup|set up)\b/],
  ["generate", /\b(generate|codegen|gen|migrat\w+|seed|prepare|db)\b/],
  ["extra", /\b(docs?|dokka\w*|bench\w*|audit|size|fuzz|report|storybook|pre commit|clean)\b/],
  [
    "lint",
    /lint|\b(format|fmt|prettier|style|typecheck|types?|typing|tsc|mypy|flake8|ruff|vet|clippy|rubocop|phpstan|cs|spotless\w*|detekt)\b/,
  ],
  ["build", /^assemble\b/],
  ["test", /tests?\b|\b(test\w*|specs?|unit|e2e|cov|cover|coverage|jest|vitest|mocha|py\d*)\b/],
  ["build", /\b(build|compile|bundle|assemble|maven local)\b/],
  ["lint", /\b(check|verify|validate|analy[sz]e)\b/],
];

/** A program's words as one line, without what only starts it: `uv run python -m pytest -q` is `pytest -q`. */
export function unwrap(words: readonly string[]): string {
  let line = words.join(" ").replace(/\s+/g, " ");
  for (;;) {
    const short = line.replace(/^[^\s=]*\/(?=[^\s/]+( |$))/, "");
    const wrapper = WRAPPER.exec(short)?.[0];
    if (!wrapper || wrapper === short) return line;
    line = short.slice(wrapper.length + 1);
  }
}

/** Takes a line from `unwrap`. */
export function findKindOfProgram(line: string): Kind | undefined {
  const [path = "", ...rest] = line.split(" ");
  // `scripts/test` is not the shell's `test`.
  if (path.includes("/") && /^(test|build|coverage|env)$/.test(posix.basename(path))) return undefined;
  const short = [posix.basename(path).replace(/@[\w.^]+$|\.phar$/, ""), ...rest].join(" ");
  return RULES.find(([, rule]) => rule.test(short) || rule.test(line))?.[0];
}

export function findKindOfName(name: string): Kind | undefined {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, " ").toLowerCase();
  return NAMES.find(([, rule]) => rule.test(words))?.[0];
}
