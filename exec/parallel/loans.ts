// Shared memory for what lasts as long as one pass, such as its hash tables. V8 frees a SharedArrayBuffer only
// after every thread has collected its garbage, which a worker seldom has cause to do, so each is used again.

const MIN_BYTES = 2 ** 20;

export class Lender {
  readonly #free: SharedArrayBuffer[] = [];
  #unusedBytes: number;

  constructor(maxBytes: number) {
    this.#unusedBytes = maxBytes;
  }

  /** Undefined if there is no room. Its contents are undefined. */
  lend(bytes: number): SharedArrayBuffer | undefined {
    const index = this.#free.findIndex(({ byteLength }) => byteLength >= bytes);
    if (index >= 0) return this.#free.splice(index, 1)[0];
    const size = Math.max(MIN_BYTES, 2 ** Math.ceil(Math.log2(bytes)));
    if (size > this.#unusedBytes) return undefined;
    this.#unusedBytes -= size;
    return new SharedArrayBuffer(size);
  }

  takeBack(buffers: readonly SharedArrayBuffer[]): void {
    this.#free.push(...buffers);
    this.#free.sort((a, b) => a.byteLength - b.byteLength);
  }
}

/** What one pass or operator has borrowed. */
export class Loans {
  readonly #lent: SharedArrayBuffer[] = [];
  /** Settles once no worker reads the memory. */
  #unread: Promise<unknown> = Promise.resolve();

  constructor(readonly lender: Lender) {}

  borrow(bytes: number): SharedArrayBuffer | undefined {
    const memory = this.lender.lend(bytes);
    if (memory) this.#lent.push(memory);
    return memory;
  }

  keepUntil(jobEnded: Promise<unknown>): void {
    if (this.#lent.length > 0) this.#unread = Promise.all([this.#unread, jobEnded]).then(() => {});
  }

  close(): void {
    if (this.#lent.length > 0) void this.#unread.then(() => this.lender.takeBack(this.#lent));
  }
}
