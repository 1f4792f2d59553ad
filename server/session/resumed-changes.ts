// Finishes the online schema changes that a crash cut short. Each has a session of its own, which has no client.
import { Ddl } from "../../exec/ddl/context.js";
import { resumeTransition, resumeValidation, unfinishedIndexes } from "../../exec/ddl/online/statements.js";
import { unfinishedValidations } from "../../exec/ddl/online/validation.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import { Interrupter, runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Instance } from "./instance.js";
import { ownersSession, Suspended } from "./owners-session.js";
import { runStatement } from "./run-statement.js";

interface Change {
  readonly description: string;
  readonly tableOid: number;
  readonly finish: (ddl: Ddl) => Task;
}

const isSuspension = (error: unknown): boolean => error instanceof Suspended;

function unfinishedChanges(catalog: Catalog): Change[] {
  const ofIndexes = unfinishedIndexes(catalog).map((index): Change => ({
    description: `the change of index "${index.name}"`,
    tableOid: index.table,
    finish: (ddl) => resumeTransition(ddl, index.oid, isSuspension),
  }));
  const ofConstraints = unfinishedValidations(catalog).map((table): Change => ({
    description: `the validation of constraint "${table.validating}"`,
    tableOid: table.oid,
    finish: (ddl) => resumeValidation(ddl, table.oid, isSuspension),
  }));
  return [...ofIndexes, ...ofConstraints];
}

function* resume(instance: Instance, change: Change, interrupter: Interrupter): Task {
  const session = ownersSession(
    instance,
    instance.engine.catalog.expect("table", change.tableOid),
    interrupter,
  );
  try {
    session.receive(`finishing ${change.description}`);
    session.isActive = true;
    session.block.open();
    yield* runStatement(session, (context) => {
      const ddl = new Ddl(context);
      ddl.isOnline = true;
      return change.finish(ddl);
    });
    yield* session.block.commit();
  } finally {
    yield* session.close();
  }
}

/** Gives what stops them. */
export function resumeSchemaChanges(instance: Instance): () => Promise<void> {
  const changes = unfinishedChanges(instance.engine.catalog).map((change) => {
    const interrupter = new Interrupter();
    const ended = runTaskAsync(resume(instance, change, interrupter), interrupter).catch((error: Error) => {
      if (!isSuspension(error)) instance.log(`gave up ${change.description}: ${error.message}`);
    });
    return { interrupter, ended };
  });
  return async () => {
    for (const { interrupter } of changes) interrupter.interrupt(new Suspended());
    await Promise.all(changes.map(({ ended }) => ended));
  };
}
