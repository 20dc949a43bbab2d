/** Files and folders that tools fill as they run, and make again when they are missing. */
const CACHES = [
  ".cache",
  ".eslintcache",
  ".gradle",
  ".hypothesis",
  ".mypy_cache",
  ".next/cache",
  ".nx/cache",
  ".nyc_output",
  ".parcel-cache",
  ".phpunit.cache",
  ".phpunit.result.cache",
  ".pytest_cache",
  ".ruff_cache",
  ".stylelintcache",
  ".turbo",
  ".vite",
  ".vite-temp",
  ".vitest",
  "__pycache__",
  "node_modules/.tmp",
];

export function isCache(path: string): boolean {
  return path.endsWith(".tsbuildinfo") || CACHES.some((cache) => `/${path}/`.includes(`/${cache}/`));
}
