import { basename, join } from "node:path";
import { listEntries } from "./installations.js";
import { type Layer, readOnly } from "./layers.js";

const SYSROOTS = "/run/towpath-rust";
const COMPILER = /\/toolchains\/([^/]+)\/lib\/librustc_driver-[^/]+\.so$/;

/**
 * rustc looks for targets and components around the real path of its own library, so it would miss those that rustup
 * adds in HOME. That library is too large to copy to every HOME. It gets a place where all around it leads to HOME.
 */
export function listSysrootLayers(runnersRustup: string, ownRustup: string): Layer[] {
  const toolchains = listEntries(join(runnersRustup, "toolchains")).filter((entry) => entry.isDirectory());
  return toolchains.flatMap(({ name }) => {
    const toolchain = join(runnersRustup, "toolchains", name);
    const paths = ["", "lib"].flatMap((folder) =>
      listEntries(join(toolchain, folder)).map((entry) => join(folder, entry.name)),
    );
    return paths
      .filter((path) => path !== "lib")
      .map((path): Layer => {
        const at = join(SYSROOTS, name, path);
        if (COMPILER.test(join(toolchain, path))) return readOnly(at, join(toolchain, path));
        return { kind: "link", at, to: join(ownRustup, "toolchains", name, path) };
      });
  });
}

/** That place, if the path is such a library's. */
export function findInSysroot(path: string): string | undefined {
  const toolchain = COMPILER.exec(path)?.[1];
  return toolchain && join(SYSROOTS, toolchain, "lib", basename(path));
}
