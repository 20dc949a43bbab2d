const MAX_LENGTH = 40;

/** A letter or digit that has no ASCII form even without its accents. */
const FOREIGN = /(?![a-z0-9])[\p{L}\p{N}]/iu;

/** A few ASCII words of a title in any script, safe in a ref, a path and a shell. */
export async function makeSlug(title: string): Promise<string> {
  const plain = removeAccents(title);
  const needsSpelling = FOREIGN.test(plain) || !/[a-z0-9]/i.test(plain);
  return makeAsciiSlug(needsSpelling ? await spellInAscii(title) : title);
}

/** Takes only the words that are in ASCII already, apart from accents. */
export function makeAsciiSlug(title: string): string {
  const words = removeAccents(title)
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  const slug = (words ?? []).join("-");
  const cut = slug.length <= MAX_LENGTH ? slug : slug.slice(0, MAX_LENGTH + 1).replace(/-[^-]*$/, "");
  return cut.slice(0, MAX_LENGTH) || "change";
}

/** A feature's folder, named as Spec Kit names them. */
export async function nameFeatureFolder(number: number, title: string): Promise<string> {
  return `specs/${String(number).padStart(3, "0")}-${await makeSlug(title)}`;
}

function removeAccents(text: string): string {
  return text.normalize("NFKD").replace(/[\p{M}'’]/gu, "");
}

/** Emoji are named only in a title that has no words. */
async function spellInAscii(title: string): Promise<string> {
  // Its tables are half a megabyte.
  const { default: anyAscii } = await import("any-ascii");
  // Chinese, Japanese and Thai have no spaces between words.
  const parts = [...new Intl.Segmenter("en", { granularity: "word" }).segment(title.normalize("NFKC"))];
  const words = parts.filter(({ isWordLike }) => isWordLike);
  return (words.length > 0 ? words : parts).map(({ segment }) => anyAscii(segment).replaceAll("`", "")).join(" ");
}
