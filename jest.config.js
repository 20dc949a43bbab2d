import { availableParallelism } from "node:os";

const shared = {
  testEnvironment: "node",
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", experimental: { keepImportAttributes: true } } }] },
  modulePathIgnorePatterns: ["<rootDir>/dist", "<rootDir>/.tools"],
};

const slow = { ...shared, setupFiles: ["<rootDir>/test/local-github/openapi-on.ts"] };

export default {
  testTimeout: 600_000,
  // A scenario often waits for its own processes, so one worker more than there are cores keeps them all busy.
  maxWorkers: availableParallelism() + 1,
  // Starting a process costs more the larger its parent has grown.
  workerIdleMemoryLimit: "200MB",
  testSequencer: "<rootDir>/test/sequencer.js",
  projects: [
    {
      ...shared,
      displayName: "quick",
      testMatch: ["<rootDir>/test/**/*.test.ts"],
      testPathIgnorePatterns: ["<rootDir>/test/real/", "<rootDir>/test/e2e/"],
      globalTeardown: "<rootDir>/test/local-github/openapi-notice.js",
    },
    { ...slow, displayName: "e2e", testMatch: ["<rootDir>/test/e2e/**/*.test.ts"] },
    { ...slow, displayName: "real", testMatch: ["<rootDir>/test/real/**/*.test.ts"] },
  ],
};
