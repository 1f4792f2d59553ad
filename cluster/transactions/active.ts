// The transactions that have started and not ended, or that still have a cursor open. Every statement on its own comes
// and goes here, and a Map would make a new table every few times.
import type { GatewayTransaction } from "./transaction.js";

export class ActiveTransactions {
  readonly #list: (GatewayTransaction | undefined)[] = [];
  #count = 0;

  add(transaction: GatewayTransaction): void {
    if (transaction.activeAt >= 0) return;
    transaction.activeAt = this.#count++;
    this.#list[transaction.activeAt] = transaction;
  }

  remove(transaction: GatewayTransaction): void {
    if (transaction.activeAt < 0) return;
    const last = this.#list[--this.#count]!;
    last.activeAt = transaction.activeAt;
    this.#list[last.activeAt] = last;
    this.#list[this.#count] = undefined;
    transaction.activeAt = -1;
  }

  get(id: number): GatewayTransaction | undefined {
    return this.#list.find((transaction) => transaction?.id === id);
  }

  /** The oldest first. */
  values(): GatewayTransaction[] {
    return (this.#list.slice(0, this.#count) as GatewayTransaction[]).sort(
      (left, right) => left.id - right.id,
    );
  }
}
