// A session for work that the server does by itself on a table. It is the owner's, and has no client.
import type { NamedValues, TableDefinition } from "../../sql/catalog/definitions.js";
import { unsupported } from "../../sql/core/errors.js";
import type { Interrupter } from "../../sql/tasks/scheduler.js";
import type { Instance } from "./instance.js";
import { Session, type Client } from "./session.js";

/** The server is stopping, and its next run will go on. */
export class Suspended extends Error {}

function refuseCopy(): never {
  throw unsupported("COPY without a client");
}

export function absentClient(interrupter: Interrupter): Client {
  return {
    interrupter,
    address: {},
    cipher: undefined,
    notice() {},
    sendNotices() {},
    sendOutput() {},
    wake() {},
    close: (reason) => interrupter.interrupt(reason),
    startCopyIn: refuseCopy,
    receiveCopyData: refuseCopy,
    copyOut: refuseCopy,
    copyFileOut: refuseCopy,
  };
}

export function ownersSession(
  instance: Instance,
  table: TableDefinition,
  interrupter: Interrupter,
  settings: NamedValues = [],
): Session {
  const { catalog } = instance.engine;
  return new Session(instance, absentClient(interrupter), {
    role: catalog.expect("role", table.owner),
    database: catalog.expect("database", catalog.expect("schema", table.parent).parent),
    settings: [
      ["lock_timeout", "0"],
      ["transaction_timeout", "0"],
      ["spandrel.read_staleness", "strong"],
      ...settings,
    ],
  });
}
