import { execFileSync } from "node:child_process";

/** Variables that name a mirror or a proxy. */
const ADDRESS_VARIABLE =
  /^(https?_proxy|COREPACK_NPM_REGISTRY|YARN_NPM_REGISTRY_SERVER|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL)|GOPROXY)$/i;
const CERTIFICATE_VARIABLE =
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO|PIP_CERT)$/;
const NPM_DEFAULT_REGISTRY = "https://registry.npmjs.org/";

type Settings = Record<string, any>;

/** How this machine reaches package registries, with no credential. */
export interface PackageSources {
  /** Proxies and certificates, which Towpath hands to `setup` by itself. */
  network: Record<string, string>;
  mirrors: Record<string, string>;
  /** npm's registries, as the lines of an npmrc file. */
  npmrc: string[];
  /** The settings from which a credential was taken out. */
  stripped: string[];
}

/** npm leaves tokens and passwords out of this list. `folder` must be outside any project. */
export function readNpmSettings(folder: string): Settings {
  // `npm run` has added the settings of Towpath's own package.
  const { npm_config_local_prefix: _, ...env } = process.env;
  return JSON.parse(execFileSync("npm", ["config", "list", "--json"], { cwd: folder, env, encoding: "utf8" }));
}

export function findPackageSources(env: Settings, npm: Settings): PackageSources {
  const stripped: string[] = [];
  const withoutCredentials = ([name, value]: [string, string]) => {
    // A value may be a list of addresses, and a proxy's may have no scheme.
    const safe = value.replace(/(^|\/\/)[^/\s]*@/g, "$1").replace(/\?[^\s,|]*/g, "");
    if (safe !== value) stripped.push(name);
    return [name, safe];
  };
  const pick = (from: Settings, pattern: RegExp) =>
    Object.entries<string>(from).filter(([name, value]) => value && pattern.test(name));

  const npmProxy = npm["https-proxy"] ?? npm.proxy;
  const given = { ...(npmProxy && { HTTPS_PROXY: npmProxy }), NODE_EXTRA_CA_CERTS: npm.cafile, ...env };
  const addresses = pick(given, ADDRESS_VARIABLE).map(withoutCredentials);
  const proxies = addresses.filter(([name]) => /_proxy$/i.test(name));
  // The local GitHub is on loopback.
  const direct = ["127.0.0.1", "localhost", env.no_proxy ?? env.NO_PROXY ?? npm.noproxy]
    .flat()
    .filter(Boolean)
    .join(",");
  const registries = pick(npm, /^(@[^:]+:)?registry$/).filter(
    ([name, url]) => name !== "registry" || url !== NPM_DEFAULT_REGISTRY,
  );
  return {
    network: {
      ...Object.fromEntries([...proxies, ...pick(given, CERTIFICATE_VARIABLE)]),
      ...(proxies.length > 0 && { NO_PROXY: direct, no_proxy: direct }),
    },
    mirrors: Object.fromEntries(addresses.filter((entry) => !proxies.includes(entry))),
    npmrc: registries.map(withoutCredentials).map(([name, url]) => `${name}=${url}`),
    stripped,
  };
}
