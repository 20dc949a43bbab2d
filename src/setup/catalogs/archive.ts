import { gunzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import { Parser, type ReadEntry } from "tar";
import { ProblemError } from "../../problem.js";
import { badPackage, MAX_PACKAGE_BYTES, Package } from "./package.js";

/** The package in a zip or gzipped tar archive; undefined when the bytes are neither. */
export function unpack(bytes: Buffer): Package | undefined {
  const read = { "504b": unzip, "1f8b": untar }[bytes.toString("hex", 0, 2)];
  try {
    return read?.(bytes).unwrapped();
  } catch (error) {
    if (error instanceof ProblemError) throw error;
    throw badPackage(
      `The archive is damaged, or unpacks to over ${MAX_PACKAGE_BYTES / 2 ** 20} MiB: ${(error as Error).message}`,
    );
  }
}

function unzip(bytes: Buffer): Package {
  const found = new Package();
  const files = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (name.endsWith("/") || name.startsWith("__MACOSX/")) return false;
      found.reserve(Math.max(size, originalSize));
      return true;
    },
  });
  for (const [path, data] of Object.entries(files)) {
    const content = Buffer.from(data);
    // The zip reader gives no file modes, so a script is known by its first line.
    found.put(path, content, content.toString("latin1", 0, 2) === "#!" ? 0o755 : 0o644);
  }
  return found;
}

function untar(bytes: Buffer): Package {
  const found = new Package();
  const onReadEntry = (entry: ReadEntry): void => {
    const chunks: Buffer[] = [];
    if (entry.type === "File") {
      found.reserve(entry.size);
      entry.on("end", () => found.put(entry.path, Buffer.concat(chunks), entry.mode));
    } else if (entry.type !== "Directory") {
      throw badPackage(`"${entry.path}" is a link or a special file, which a package may not hold.`);
    }
    entry.on("data", (chunk) => chunks.push(chunk));
  };
  new Parser({ strict: true, onReadEntry }).end(gunzipSync(bytes, { maxOutputLength: MAX_PACKAGE_BYTES }));
  return found;
}
