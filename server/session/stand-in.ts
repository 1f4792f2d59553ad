// Runs a function at the gateway for a session on another node, as that session's user and in its transaction.
import { runForwarded, type ForwardedCall } from "../../cluster/admin/forwarding.js";
import type { AnyStream } from "../../cluster/roots/held-stream.js";
import type { DataAccess, Transaction } from "../../exec/engine.js";
import { enterStatement } from "../../exec/session.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { Interrupter } from "../../sql/tasks/scheduler.js";
import type { Instance } from "./instance.js";
import { absentClient } from "./owners-session.js";
import { Session } from "./session.js";

class StandIn extends Session {
  lent: { readonly transaction: Transaction; readonly searchPath: readonly number[] } | undefined;

  override get transaction(): Transaction {
    return this.lent?.transaction ?? super.transaction;
  }

  override get catalog(): Catalog {
    return this.lent?.transaction.catalog ?? super.catalog;
  }

  override searchPath(): readonly number[] {
    return this.lent?.searchPath ?? super.searchPath();
  }
}

export function* callForRoot(
  instance: Instance,
  transaction: Transaction,
  access: DataAccess,
  call: ForwardedCall,
): AnyStream {
  const { catalog } = transaction;
  const session = new StandIn(instance, absentClient(new Interrupter()), {
    role: catalog.expect("role", call.userOid),
    database: catalog.expect("database", call.databaseOid),
    settings: [],
  });
  try {
    // A role that the settings name would be another user.
    session.settings.set("role", "none", false);
    session.lent = { transaction, searchPath: call.searchPath };
    session.block.runningAccess = access;
    const environment = { ...call.environment, session };
    enterStatement({ session, environment, access });
    return yield* runForwarded(environment, call);
  } finally {
    session.lent = undefined;
    yield* session.close();
  }
}
