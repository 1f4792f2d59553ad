// Functions that need the gateway's own state. A root that calls one has the gateway run it, in the caller's transaction.
import { sessionOf } from "../../exec/session.js";
import type { Environment } from "../../sql/core/environment.js";
import type { AnyStream } from "../roots/held-stream.js";
import type { RemoteTransaction } from "../roots/remote-transaction.js";

export interface ForwardedCall {
  readonly name: string;
  readonly args: readonly unknown[];
  readonly userOid: number;
  readonly databaseOid: number;
  readonly searchPath: readonly number[];
  readonly environment: Omit<Environment, "session">;
}

const works = new Map<string, (this: Environment, ...args: never) => AnyStream>();

/** Its arguments and results must be plain data. */
export function atGateway<Args extends unknown[], Work extends AnyStream>(
  name: string,
  run: (this: Environment, ...args: Args) => Work,
): (this: Environment, ...args: Args) => Work {
  works.set(name, run);
  return function (...args) {
    const session = sessionOf(this);
    const { transaction, userOid, databaseOid } = session;
    if (!("callFunction" in transaction)) return run.apply(this, args);
    const { settings, transactionStart, statementStart } = this;
    const environment = { settings, transactionStart, statementStart };
    const call = { name, args, userOid, databaseOid, searchPath: session.searchPath(), environment };
    return (transaction as RemoteTransaction).callFunction(call, () => session.sendOutput()) as Work;
  };
}

/** At the gateway, under a session that stands in for the caller's. */
export const runForwarded = (environment: Environment, { name, args }: ForwardedCall): AnyStream =>
  works.get(name)!.apply(environment, args as never);
