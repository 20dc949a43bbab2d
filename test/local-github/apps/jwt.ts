import { generateKeyPairSync, type KeyObject, type KeyPairKeyObjectResult, sign, verify } from "node:crypto";

const pairs = new Map<string, KeyPairKeyObjectResult>();

/** An RSA key takes a while to make, so each name has one for the whole process. */
export function keyPair(name: string): KeyPairKeyObjectResult {
  const pair = pairs.get(name) ?? generateKeyPairSync("rsa", { modulusLength: 2048 });
  pairs.set(name, pair);
  return pair;
}

// Routes answer synchronously, which jose cannot. It also keeps the two ends of each token independent.
export function signJwt(claims: object, key: KeyObject, kid: string): string {
  const parts = [{ alg: "RS256", typ: "JWT", kid }, claims];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}

export function verifiedClaims(token: string, key: KeyObject): Record<string, any> | undefined {
  const [header, claims = "", signature = ""] = token.split(".");
  const holds = verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url"));
  return holds ? JSON.parse(Buffer.from(claims, "base64url").toString()) : undefined;
}
