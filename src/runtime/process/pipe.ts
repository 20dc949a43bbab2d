import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, readdirSync, readSync, rmdirSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { scratchFolder } from "./scratch-folder.js";

/** Linux's flag for a descriptor that names a file without opening it. */
const O_PATH = 0o10000000;
/** Making pipes takes a process, so enough are made for a few programs at once. */
const BATCH = 8;
const PIPE_CAPACITY = 64 * 1024;

/** Descriptors of named pipes whose names are gone, so that nothing is left behind however this process ends. */
const spare: number[] = [];
let making: Promise<void> | undefined;
const scratch = Buffer.allocUnsafeSlow(PIPE_CAPACITY);

/**
 * A real pipe for a program's output. Node's own "pipes" are sockets, which Linux cannot open by name, so that
 * `echo oops > /dev/stderr` would fail. Reading a short program's output without a stream is also much quicker.
 */
export class Pipe {
  /** Other systems can open Node's sockets by name. */
  static readonly available = process.platform === "linux";
  readonly reader: number;
  readonly writer: number;

  private constructor(private readonly handle: number) {
    this.reader = openSync(`/proc/self/fd/${handle}`, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writer = openSync(`/proc/self/fd/${handle}`, constants.O_WRONLY);
  }

  static async take(count: number): Promise<Pipe[]> {
    while (spare.length < count) {
      making ??= makePipes().finally(() => {
        making = undefined;
      });
      await making;
    }
    return spare.splice(-count).map((handle) => new Pipe(handle));
  }

  /** Until then, the pipe never reaches its end. */
  closeWriter(): this {
    closeSync(this.writer);
    return this;
  }

  /** Reads what is there, without waiting. True when that was all, since nobody holds the other end. */
  drain(onData: (chunk: Buffer) => void): boolean {
    try {
      const bytes = readSync(this.reader, scratch);
      if (bytes === 0) return true;
      onData(Buffer.from(scratch.subarray(0, bytes)));
      const more = readSync(this.reader, scratch);
      onData(Buffer.from(scratch.subarray(0, more)));
      return more === 0;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
      throw error;
    }
  }

  /** Gives back a pipe that is drained or was never used. */
  release(): void {
    closeSync(this.reader);
    spare.push(this.handle);
  }

  /** Instead of `release`. A pipe that a background process may still write to is never used again. */
  stream(): Readable {
    const stream = new Socket({ fd: this.reader, readable: true, writable: false });
    return stream.once("close", () => (stream.readableEnded ? spare.push(this.handle) : closeSync(this.handle)));
  }
}

async function makePipes(): Promise<void> {
  const folder = scratchFolder("pipes");
  try {
    const paths = Array.from({ length: BATCH }, (_, index) => `${folder}/${index}`);
    const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
    // Detached, so that a Ctrl-C at the terminal does not reach it.
    await once(spawn("mkfifo", paths, { env, stdio: "ignore", detached: true }), "exit");
    spare.push(...paths.map((path) => openSync(path, O_PATH)));
  } finally {
    for (const name of readdirSync(folder)) unlinkSync(`${folder}/${name}`);
    rmdirSync(folder);
  }
}
