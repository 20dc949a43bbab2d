const NEWLINE = 10;

/** One output stream of a process: kept up to a cap, or handed on line by line. Bytes that are not UTF-8 become U+FFFD. */
export class Output {
  private chunks: Buffer[] = [];
  private bytes = 0;

  constructor(
    private readonly cap: number,
    private readonly onLine?: (line: string) => void,
  ) {}

  /** False once the cap is passed. */
  add(chunk: Buffer): boolean {
    let rest = chunk;
    if (this.onLine) {
      for (let at = rest.indexOf(NEWLINE); at !== -1; at = rest.indexOf(NEWLINE)) {
        if (!this.keep(rest.subarray(0, at))) return false;
        this.onLine(this.take().replace(/\r$/, ""));
        rest = rest.subarray(at + 1);
      }
    }
    return this.keep(rest);
  }

  /** The text that was kept. */
  end(): string {
    const overflowed = this.bytes > this.cap;
    const text = this.take();
    if (!this.onLine) return text;
    if (text !== "" && !overflowed) this.onLine(text);
    return "";
  }

  private keep(chunk: Buffer): boolean {
    if (this.bytes < this.cap) this.chunks.push(chunk.subarray(0, this.cap - this.bytes));
    this.bytes += chunk.length;
    return this.bytes <= this.cap;
  }

  private take(): string {
    const text = Buffer.concat(this.chunks).toString("utf8");
    this.chunks = [];
    this.bytes = 0;
    return text;
  }
}
