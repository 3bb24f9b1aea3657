/** Cuts a byte stream into frames, each of which ends in a line `MARK TAG`. */
export class Frames {
  readonly complete: { body: Buffer; tag: string }[] = [];
  readonly #mark: string;
  /** Bytes that are known to hold no mark, so that a long frame is searched and copied once. */
  readonly #body: Buffer[] = [];
  #tail: Buffer = Buffer.alloc(0);

  constructor(mark: string) {
    this.#mark = mark;
  }

  get unfinished(): string {
    return Buffer.concat([...this.#body, this.#tail]).toString();
  }

  push(chunk: Buffer): void {
    this.#tail = Buffer.concat([this.#tail, chunk]);
    for (let start; (start = this.#tail.indexOf(this.#mark)) >= 0;) {
      const end = this.#tail.indexOf('\n', start);
      if (end < 0) return;
      const body = Buffer.concat([...this.#body.splice(0), this.#tail.subarray(0, start)]);
      this.complete.push({ body, tag: this.#tail.toString('latin1', start + this.#mark.length, end).trim() });
      this.#tail = this.#tail.subarray(end + 1);
    }
    this.#body.push(this.#tail.subarray(0, -this.#mark.length));
    this.#tail = this.#tail.subarray(-this.#mark.length);
  }
}
