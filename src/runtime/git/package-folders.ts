interface Ecosystem {
  /** The names of its manifests and lock files. */
  manifest: RegExp;
  /** Folders that its package managers fill. */
  installs: readonly string[];
  /** Folders that its programs fill as they run. */
  caches?: readonly string[];
  /** Projects often commit these folders, so files in them count as work. */
  isCommitted?: boolean;
}

const ECOSYSTEMS: readonly Ecosystem[] = [
  {
    manifest: /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$/,
    installs: ["node_modules"],
  },
  {
    manifest: /(^|\/)(pyproject\.toml|setup\.py|requirements[^/]*\.txt|(uv|poetry|pdm|Pipfile)\.lock|Pipfile)$/,
    installs: [".venv", "venv"],
    caches: ["__pycache__"],
  },
  {
    manifest: /(^|\/)(go\.(mod|sum)|Cargo\.(toml|lock)|Gemfile(\.lock)?|composer\.(json|lock))$/,
    installs: ["vendor"],
    isCommitted: true,
  },
];

export const INSTALL_FOLDERS = ECOSYSTEMS.flatMap(({ installs }) => installs);

/** The manifest that goes with each folder that is not committed, by the folder's name. */
const MANIFESTS = new Map(
  ECOSYSTEMS.filter(({ isCommitted }) => !isCommitted).flatMap(({ manifest, installs, caches = [] }) =>
    [...installs, ...caches].map((name) => [name, manifest] as const),
  ),
);

export function isManifest(path: string): boolean {
  return ECOSYSTEMS.some(({ manifest }) => manifest.test(path));
}

/** The outermost package folder around a file, with a slash at its end. */
export function findPackageFolder(path: string): string | undefined {
  const folders = path.split("/").slice(0, -1);
  const index = folders.findIndex((name) => MANIFESTS.has(name));
  return index < 0 ? undefined : `${folders.slice(0, index + 1).join("/")}/`;
}

/** Tells the files that an install wrote for a changed manifest or lock file, from which a new clone gets them too. */
export function matchInstalledFiles(changes: readonly { path: string }[]): (path: string) => boolean {
  const changed = [...MANIFESTS].filter(([, manifest]) => changes.some(({ path }) => manifest.test(path)));
  return (path) => {
    const folder = findPackageFolder(path)?.split("/").at(-2);
    return changed.some(([name]) => name === folder);
  };
}
