/** Folders that a package manager fills. */
const PACKAGE_FOLDER = /^(?:.*?\/)??(?:node_modules|\.venv|venv|__pycache__)\//s;
const NODE_MANIFEST = /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$/;
const PYTHON_MANIFEST = /(^|\/)(pyproject\.toml|requirements[^/]*\.txt|(uv|poetry|pdm|Pipfile)\.lock|Pipfile)$/;

/** The outermost package folder around a file, with a slash at its end. */
export function findPackageFolder(path: string): string | undefined {
  return PACKAGE_FOLDER.exec(path)?.[0];
}

/** Tells the files that an install wrote for a changed manifest or lock file, from which a new clone gets them too. */
export function matchInstalledFiles(changes: readonly { path: string }[]): (path: string) => boolean {
  const isChanged = (manifest: RegExp): boolean => changes.some(({ path }) => manifest.test(path));
  const [forNode, forPython] = [isChanged(NODE_MANIFEST), isChanged(PYTHON_MANIFEST)];
  return (path) => {
    const folder = findPackageFolder(path);
    return folder !== undefined && (folder.endsWith("node_modules/") ? forNode : forPython);
  };
}
