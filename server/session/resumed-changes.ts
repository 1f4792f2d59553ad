// Finishes the online schema changes that a crash cut short. Each has a session of its own, which has no client.
import { resumeTransition, unfinishedIndexes } from "../../exec/ddl/online/statements.js";
import type { IndexDefinition } from "../../sql/catalog/definitions.js";
import { Interrupter, runTaskAsync } from "../../sql/tasks/scheduler.js";
import type { Task } from "../../sql/tasks/task.js";
import type { Instance } from "./instance.js";
import { ownersSession, Suspended } from "./owners-session.js";
import { runStatement } from "./run-statement.js";

function* resume(instance: Instance, index: IndexDefinition, interrupter: Interrupter): Task {
  const session = ownersSession(instance, instance.engine.catalog.expect("table", index.table), interrupter);
  try {
    session.receive(`finishing the change of index "${index.name}"`);
    session.isActive = true;
    session.block.open();
    yield* runStatement(session, (context) =>
      resumeTransition(context, index.oid, (error) => error instanceof Suspended),
    );
  } finally {
    yield* session.close();
  }
}

/** Gives what stops them. */
export function resumeSchemaChanges(instance: Instance): () => Promise<void> {
  const changes = unfinishedIndexes(instance.engine.catalog).map((index) => {
    const interrupter = new Interrupter();
    const ended = runTaskAsync(resume(instance, index, interrupter), interrupter).catch((error: Error) => {
      if (!(error instanceof Suspended)) instance.log(`gave up index "${index.name}": ${error.message}`);
    });
    return { interrupter, ended };
  });
  return async () => {
    for (const { interrupter } of changes) interrupter.interrupt(new Suspended());
    await Promise.all(changes.map(({ ended }) => ended));
  };
}
