// One run of a block that has exception handlers.
// What the body changed in the database is undone before a handler runs. Variables keep their values.
import type { Block, Handler } from "../../../planner/parser/plpgsql/syntax.js";
import { SqlError, SqlState } from "../../../sql/core/errors.js";
import type { Task } from "../../../sql/tasks/task.js";
import { text } from "../../../sql/types/text.js";
import { transactionControlOf, type TransactionControl } from "../nested.js";
import type { Activation } from "./activation.js";

function handles({ conditions }: Handler, code: string): boolean {
  return conditions.some((condition) => {
    if (condition === "others") return code !== SqlState.queryCanceled && code !== SqlState.assertFailure;
    return condition === code || (condition.endsWith("000") && code.startsWith(condition.slice(0, 2)));
  });
}

export class Guard {
  readonly #rollBack: () => Task;
  readonly #outerError: SqlError | undefined;
  /** Set while the body runs, which may not end the transaction. */
  #transactions: TransactionControl | undefined;

  constructor(
    readonly activation: Activation,
    readonly exceptions: NonNullable<Block["exceptions"]>,
  ) {
    this.#rollBack = activation.context.session.nested.savepoint();
    this.#outerError = activation.caught;
    this.#transactions = transactionControlOf(activation.context);
    if (this.#transactions) this.#transactions.guardedBlocks++;
  }

  /** Gives the position of the handler to run, or throws the error on. */
  *recover(error: unknown): Task<number> {
    const { activation, exceptions } = this;
    this.#endBody();
    if (!(error instanceof SqlError)) throw error;
    const position = exceptions.handlers.findIndex((handler) => handles(handler, error.code));
    if (position < 0) throw error;
    yield* this.#rollBack();
    activation.mayHaveChanged();
    activation.set(exceptions.sqlState, { type: text, value: error.code });
    activation.set(exceptions.message, { type: text, value: error.message });
    activation.caught = error;
    return position;
  }

  /** To be called however the block ends. */
  leave(): void {
    this.#endBody();
    this.activation.caught = this.#outerError;
  }

  #endBody(): void {
    if (this.#transactions) this.#transactions.guardedBlocks--;
    this.#transactions = undefined;
  }
}
