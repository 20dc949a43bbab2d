import { createHash } from "node:crypto";
import { machine } from "node:os";
import { pack, type Registry } from "../scenarios/private-registry.js";

export const HOST_TARGET = `${machine()}-unknown-linux-gnu`;

const hash = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");

/** Serves a release that rustup can install. Its `rustc` and `rustfmt` only print their name and version. */
export function publishRust(registry: Registry, version: string) {
  const describePackage = (name: string, program: string) => {
    const files = {
      "top/rust-installer-version": "3\n",
      "top/components": `${name}\n`,
      [`top/${name}/manifest.in`]: `file:bin/${program}\n`,
      [`top/${name}/bin/${program}`]: `#!/bin/sh\necho ${program} ${version}\n`,
    };
    const archive = pack(files, "chmod +x top/*/bin/* && tar -cz top");
    const url = registry.serve(`/dist/${name}-${version}.tar.gz`, archive);
    return `[pkg.${name}]\nversion = "${version}"
      [pkg.${name}.target.${HOST_TARGET}]\navailable = true\nurl = "${url}"\nhash = "${hash(archive)}"`;
  };
  const manifest = `manifest-version = "2"\ndate = "2020-01-01"
    ${describePackage("rustc", "rustc")}
    ${describePackage("rustfmt", "rustfmt")}
    ${describePackage("rust", "none")}
    components = [{ pkg = "rustc", target = "${HOST_TARGET}" }]
    extensions = [{ pkg = "rustfmt", target = "${HOST_TARGET}" }]
    [profiles]\nminimal = ["rustc"]\ndefault = ["rustc"]\n`;
  registry.serve(`/dist/channel-rust-${version}.toml`, manifest);
  registry.serve(`/dist/channel-rust-${version}.toml.sha256`, hash(manifest));
}

/** Serves a crate whose constant NAME is its name, of four letters or more. Returns its entry for a lock file. */
export function publishCrate(registry: Registry, name: string) {
  const files = {
    [`${name}-1.0.0/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "1.0.0"\n`,
    [`${name}-1.0.0/src/lib.rs`]: `pub const NAME: &str = "${name}";\n`,
  };
  const archive = pack(files, "tar -cz *");
  const entry = { name, vers: "1.0.0", deps: [], features: {}, cksum: hash(archive) };
  registry.serve("/index/config.json", JSON.stringify({ dl: `http://${registry.address}/crates` }));
  registry.serve(`/index/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, JSON.stringify(entry));
  registry.serve(`/crates/${name}/1.0.0/download`, archive);
  return `[[package]]\nname = "${name}"\nversion = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"\nchecksum = "${entry.cksum}"\n`;
}
