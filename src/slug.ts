const MAX_LENGTH = 40;

/** A few ASCII words of a title, safe in a ref, a path and a shell. */
export function slugOf(title: string): string {
  const plain = title
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase();
  const slug = (plain.match(/[a-z0-9]+/g) ?? []).join("-");
  const cut = slug.length <= MAX_LENGTH ? slug : slug.slice(0, MAX_LENGTH + 1).replace(/-[^-]*$/, "");
  return cut.slice(0, MAX_LENGTH) || "change";
}

/** A feature's folder, named as Spec Kit names them. */
export function featureFolder(number: number, title: string): string {
  return `specs/${String(number).padStart(3, "0")}-${slugOf(title)}`;
}
