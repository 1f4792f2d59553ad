/** The end of a write. Nobody need be waiting for it, since a failure is also reported to the store's owner. */
export class Completion {
  resolve!: () => void;
  reject!: (error: Error) => void;
  readonly done = new Promise<void>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });

  constructor() {
    this.done.catch(() => {});
  }
}
