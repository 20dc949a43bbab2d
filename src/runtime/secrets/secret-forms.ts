/** Shorter values would be masked in the middle of ordinary words. */
export const MIN_SECRET_LENGTH = 8;

/** A password that is only part of a secret may be a plain word, such as `postgres`. */
const MIN_CREDENTIAL_LENGTH = 12;

/** How addresses and package managers' settings hold a password or a token. */
const CREDENTIAL_PATTERNS = [
  /:\/\/(?:[^\s:@/]*:)?([^\s:@/]+)(?::|:x-oauth-basic)?@/g,
  /(?:token|_auth|authident|password|secret|api_?key)["']?(?:[ \t]*[=:>][ \t]*|[ \t]+(?:value=)?)["']?(?:(?:basic|bearer) )?([^\s"'<]+)/gi,
  /authorization: *\w+ +([^\s"']+)/gi,
];

/** Such as `$NPM_TOKEN`, or what follows "password" in a comment. */
const REFERENCE_OR_WORD = /^([$%{]|[A-Za-z][a-z-]{0,18}[.,:]?$)/;

/** The texts in which a secret shows up. */
export interface SecretForms {
  /** No file has one of these by chance. */
  revealing: string[];
  /** Lines that other files may have too, such as `</server>`. They are masked, but say nothing of a file. */
  common: string[];
}

export function listSecretForms(secret: string): SecretForms {
  const value = secret.trim();
  const lines = value.split(/\s*[\r\n]\s*/);
  const longest = lines.reduce((one, other) => (other.length > one.length ? other : one));
  const ownLines = lines.filter((line) => line === longest || looksRandom(line));
  const wholes = [value, value.replaceAll("\r", ""), ...findCredentials(value)];
  const revealing = keepMaskable([...wholes.flatMap(listEncodings), ...ownLines.flatMap(listEscapes)]);
  const common = keepMaskable(lines.flatMap(listEscapes)).filter((line) => !revealing.includes(line));
  return { revealing, common };
}

/** The passwords and tokens in an address, or in a package manager's settings. */
export function findCredentials(text: string): string[] {
  const found = CREDENTIAL_PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)].map(([, value = ""]) => value));
  return found.filter((value) => value.length >= MIN_CREDENTIAL_LENGTH && !REFERENCE_OR_WORD.test(value));
}

function looksRandom(line: string): boolean {
  const isOneWord = /^[\w+/=.:@~-]+$/.test(line);
  return isOneWord || (line.match(/[A-Za-z\d]{8,}/g) ?? []).some((word) => /\d/.test(word) && /\D/.test(word));
}

function listEncodings(value: string): string[] {
  const bytes = Buffer.from(value);
  // After a user's name, as in basic authentication, the value starts at any of three places in a base64 group.
  const cores = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
  });
  const base64 = [bytes.toString("base64"), ...cores];
  const base64Url = base64.map((text) => text.replaceAll("+", "-").replaceAll("/", "_"));
  // The `base64` program breaks its lines.
  const wrapped = cores[0]?.match(/.{1,76}/g) ?? [];
  return [...listEscapes(value), ...base64, ...base64Url, ...wrapped];
}

function listEscapes(value: string): string[] {
  const inUrl = encodeURIComponent(value);
  const strictly = inUrl.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
  const inJson = JSON.stringify(value).slice(1, -1);
  return [
    ...[value, inJson, JSON.stringify(inJson).slice(1, -1)],
    ...[inUrl, strictly, strictly.replaceAll("%20", "+"), strictly.replaceAll("%2F", "/")],
    strictly.replace(/%../g, (code) => code.toLowerCase()),
    // Files are searched byte by byte.
    Buffer.from(value).toString("latin1"),
  ];
}

function keepMaskable(forms: string[]): string[] {
  return [...new Set(forms)].filter((form) => form.length >= MIN_SECRET_LENGTH);
}
