// Jest loads this before each file of the slower suites.
process.env.LOCAL_GITHUB_OPENAPI = "1";
