import { expect, test } from "@jest/globals";
import { resolveSubmoduleUrl } from "../../../src/runtime/git/submodule-url.js";

const PARENT = "https://github.com/acme/app.git";

test.each([
  ["../lib.git", "https://github.com/acme/lib.git"],
  ["../../other/lib/", "https://github.com/other/lib"],
  ["git@github.com:acme/lib.git", "https://github.com/acme/lib.git"],
  ["org-1@GitHub.com:/acme/lib", "https://github.com/acme/lib"],
  ["ssh://git@ssh.github.com:443/acme/lib.git", "https://github.com/acme/lib.git"],
  ["git://github.com/acme/lib", "https://github.com/acme/lib"],
  ["http://someone@github.com/acme/lib", "https://github.com/acme/lib"],
  ["git@example.com:group/lib.git", "https://example.com/group/lib.git"],
  ["https://github.com.example.com/acme/lib", "https://github.com.example.com/acme/lib"],
  ["https://github.com@example.com/lib", "https://github.com@example.com/lib"],
  ["https://github.com:8443/acme/lib", "https://github.com:8443/acme/lib"],
  ["/srv/lib.git", undefined],
  ["C:/lib", undefined],
  ["file:///srv/lib.git", undefined],
  ["ext::sh -c id", undefined],
  ["--upload-pack=id", undefined],
])("a submodule at %s is fetched from %s", (declared, address) => {
  expect(resolveSubmoduleUrl(declared, PARENT, new URL(PARENT))?.href).toBe(address);
});
