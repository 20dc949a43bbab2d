export const FLUSH = Buffer.from("0000");

export function packet(content: Buffer | string): Buffer {
  const data = Buffer.from(content);
  return Buffer.concat([Buffer.from((data.length + 4).toString(16).padStart(4, "0")), data]);
}

/** The packets before the first flush, and the bytes after it. */
export function readPackets(data: Buffer): { packets: Buffer[]; rest: Buffer } {
  const packets: Buffer[] = [];
  let at = 0;
  for (;;) {
    const length = Number.parseInt(data.toString("latin1", at, at + 4), 16);
    if (!(length >= 4)) return { packets, rest: data.subarray(at + 4) };
    packets.push(data.subarray(at + 4, at + length));
    at += length;
  }
}
