import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import type { AgentSession } from "./agent.js";

const VERSION = "towpath-session-1";
const CIPHER = "aes-256-gcm";
const TAG = { authTagLength: 16 };

/** Anyone who can read the repository can read the result, and the secret may be a phrase, so the key is slow to derive. */
function keyOf(secret: string, salt: Buffer): Buffer {
  return scryptSync(secret.trim(), salt, 32);
}

export function encryptSession(session: AgentSession, secret: string): string {
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const cipher = createCipheriv(CIPHER, keyOf(secret, salt), nonce, TAG);
  const body = Buffer.concat([cipher.update(gzipSync(JSON.stringify(session))), cipher.final()]);
  return [VERSION, ...[salt, nonce, cipher.getAuthTag(), body].map((part) => part.toString("base64"))].join(".");
}

/** Undefined when the text was encrypted with another secret, or has been changed. */
export function decryptSession(text: string, secret: string): AgentSession | undefined {
  const [version, ...parts] = text.split(".");
  const [salt, nonce, tag, body] = parts.map((part) => Buffer.from(part, "base64"));
  if (version !== VERSION || !salt || !nonce || !tag || !body) return undefined;
  try {
    const decipher = createDecipheriv(CIPHER, keyOf(secret, salt), nonce, TAG).setAuthTag(tag);
    return JSON.parse(gunzipSync(Buffer.concat([decipher.update(body), decipher.final()])).toString());
  } catch {
    return undefined;
  }
}
