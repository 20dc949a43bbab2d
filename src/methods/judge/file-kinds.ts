import { matcher } from "../../globs.js";
import type { TestCommand } from "./test-command.js";

/** What each file of a project is to the judge. */
export interface FileKinds {
  /** A test, or a file that only tests use. */
  isTest(path: string): boolean;
  /** Decides how tests are run, so that no agent may add, change or delete it. */
  isConfiguration(path: string): boolean;
}

/** Files that a runner would run as tests. They are left out when only some tests run, so none may be product code, as `read-spec.js` is. */
export const isRunnable = matcher([
  "**/*{.,_}{test,spec}.{js,jsx,ts,tsx,mjs,cjs,mts,cts}",
  "**/*-test.{js,mjs,cjs}",
  "**/{test,tests,__tests__,spec,e2e}/**/*-{test,spec}.{js,jsx,ts,tsx,mjs,cjs,mts,cts}",
  "**/test_*.py",
  "**/*_test.py",
]);

const TESTS = [
  "**/{test,tests,__tests__,spec,e2e,testdata,__snapshots__,__fixtures__}/**",
  "**/*{.,_}{test,spec}.*",
  "**/{*-test.{js,mjs,cjs},test-*.{js,mjs,cjs},test_*.py,*{Test,Tests}.{java,kt,cs,php,swift},*.snap}",
];

const CONFIGURATION = [
  "**/{jest,vitest,vite,babel}.{config,workspace,projects,setup}.*",
  "**/{jest,vitest}{.*,-*}.{config,setup}.*",
  "**/{setupTests.*,.babelrc*,.swcrc,.mocharc*,node.config.json,.npmrc,.yarnrc*,.pnpmfile.cjs,.pnp.*}",
  "**/{__mocks__,node_modules,site-packages,.venv}",
  "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,sitecustomize.py,usercustomize.py,*.pth}",
  "{,src/}{pytest,_pytest,pluggy,unittest}{,.py}",
  "**/*.{dist,egg}-info",
  "**/{go.work,.gitattributes,.gitmodules,phpunit.xml*,.rspec}",
  "{.github,.circleci,.gitlab-ci.yml,patches,.yarn,.cargo,.mvn}",
];

/** The files in which these programs keep what a test command does. */
const RECIPES: [RegExp, string][] = [
  [/\bmake\b/, "**/{Makefile,makefile,GNUmakefile,*.mk}"],
  [/\bjust\b/, "**/{justfile,Justfile}"],
  [/\bnox\b/, "**/noxfile.py"],
  [/\bmvnw?\b/, "**/pom.xml"],
  [/\bgradlew?\b/, "**/*.gradle{,.kts}"],
];

const LOADS = /^(?:-[rc]|--(?:import|require|loader|config|setup\w*|test-reporter)|node|tsx|sh|bash|python3?)$/;

export function createFileKinds(
  { expanded }: TestCommand,
  more: { tests: readonly string[]; protect: readonly string[] },
): FileKinds {
  const recipes = RECIPES.filter(([sign]) => sign.test(expanded)).map(([, glob]) => glob);
  const isListed = matcher([...CONFIGURATION, ...recipes, ...more.protect], { nocase: true });
  const words = expanded.split(/[\s"'=;&|()]+/).map((word) => word.replace(/^\.\//, ""));
  // A build step may name the product's own entry file, which is no part of the runner unless the runner loads it.
  const named = words.filter(
    (word, index) => word && (!/^(?:src|lib|app)\//.test(word) || LOADS.test(words[index - 1] ?? "")),
  );
  const isNamed = (path: string): boolean => named.some((word) => `/${path}`.endsWith(`/${word}`));
  return {
    isTest: matcher([...TESTS, ...more.tests]),
    isConfiguration: (path) => isListed(path) || isNamed(path),
  };
}
