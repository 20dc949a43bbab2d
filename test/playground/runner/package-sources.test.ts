import { expect, test } from "@jest/globals";
import { findPackageSources } from "./package-sources.js";

const NPM = { registry: "https://registry.npmjs.org/", cafile: null, noproxy: [""], "https-proxy": null, proxy: null };

test("a machine with no mirror, proxy or certificate gives nothing, whatever else its environment holds", () => {
  const env = { NPM_TOKEN: "secret", GITHUB_TOKEN: "secret", npm_config__auth: "secret" };
  expect(findPackageSources(env, NPM)).toEqual({ network: {}, mirrors: {}, npmrc: [], stripped: [] });
});

test.each([
  ["https://mirror.example/simple", "https://mirror.example/simple"],
  ["https://mirror.example/feed@Release/simple", "https://mirror.example/feed@Release/simple"],
  ["https://token@mirror.example/simple", "https://mirror.example/simple"],
  ["https://me@work:p@ss,word@mirror.example/simple", "https://mirror.example/simple"],
  ["https://mirror.example/simple?key=secret", "https://mirror.example/simple"],
  ["https://a.example,https://me:secret@b.example|direct", "https://a.example,https://b.example|direct"],
  ["me:secret@proxy.example:3128", "proxy.example:3128"],
])("the address %s is passed on as %s", (given, safe) => {
  const { network, mirrors, npmrc, stripped } = findPackageSources(
    { GOPROXY: given, https_proxy: given },
    { ...NPM, "@acme:registry": given },
  );
  expect([mirrors.GOPROXY, network.https_proxy, ...npmrc]).toEqual([safe, safe, `@acme:registry=${safe}`]);
  expect(stripped).toEqual(given === safe ? [] : ["GOPROXY", "https_proxy", "@acme:registry"]);
});

test("npm's proxy and certificates count unless the environment has its own, and loopback is never proxied", () => {
  const npm = { ...NPM, proxy: "http://npm.example", cafile: "/npm.pem", noproxy: ["near.example"] };
  expect(findPackageSources({}, npm).network).toMatchObject({
    HTTPS_PROXY: "http://npm.example",
    NODE_EXTRA_CA_CERTS: "/npm.pem",
    NO_PROXY: "127.0.0.1,localhost,near.example",
  });
  const env = { HTTPS_PROXY: "http://own.example", NODE_EXTRA_CA_CERTS: "/own.pem" };
  expect(findPackageSources(env, npm).network).toMatchObject(env);
});
