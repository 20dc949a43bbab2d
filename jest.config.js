const shared = {
  testEnvironment: "node",
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  modulePathIgnorePatterns: ["<rootDir>/dist", "<rootDir>/.tools"],
};

const slow = { ...shared, setupFiles: ["<rootDir>/test/local-github/openapi-on.ts"] };

export default {
  testTimeout: 600_000,
  maxWorkers: 2,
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
