/** Jest calls this after the quick suite, so that a check that was off is never taken for one that passed. */
export default function printOpenApiNotice() {
  if (process.env.LOCAL_GITHUB_OPENAPI === "1") return;
  console.log(
    "API traffic was not checked against GitHub's OpenAPI description, which `npm ci` does not install.\n" +
      "`npm run test:e2e` and `.ci/run` check it. See docs/local-github.md.",
  );
}
