// The functions through which `spandrel backup` fetches a backup. It lasts as long as the transaction that starts it.
import type { Transaction } from "../../exec/engine.js";
import { sessionOf } from "../../exec/session.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { waitingTableFunction } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { pack } from "../../sql/core/portable.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { Wait } from "../../sql/tasks/task.js";
import { bool } from "../../sql/types/boolean.js";
import { bytea } from "../../sql/types/bytea.js";
import { int8 } from "../../sql/types/integer.js";
import { requireSuperuser, returning } from "../admin/declarations.js";
import { atGateway } from "../admin/forwarding.js";
import type { Pieces } from "../shards/traversal.js";
import type { GatewayTransaction } from "../transactions/transaction.js";
import type { BackupRecord } from "./records.js";
import { Backup } from "./take.js";

const running = new WeakMap<Transaction, { backup: Backup; records: Pieces<BackupRecord> }>();

waitingTableFunction({
  ...returning({ taken_at: timestamptz, is_incremental: bool }),
  name: "start_backup",
  args: [timestamptz],
  argNames: ["last_backup"],
  strict: false,
  run: atGateway("start_backup", function* (last: Value) {
    requireSuperuser(this, "take a backup");
    const transaction = sessionOf(this).transaction as GatewayTransaction;
    const backup = new Backup(transaction, last === null ? undefined : Number(last));
    running.set(transaction, { backup, records: backup.records() });
    return [[backup.timestamp, backup.since !== undefined]];
  }),
});

waitingTableFunction({
  ...returning({ record: bytea, is_last: bool, done: int8, total: int8 }),
  name: "next_backup_record",
  args: [],
  run: atGateway("next_backup_record", function* () {
    requireSuperuser(this, "take a backup");
    const { transaction } = sessionOf(this);
    const state = running.get(transaction);
    if (!state) {
      throw new SqlError(
        SqlState.objectNotInPrerequisiteState,
        "no backup is being taken in this transaction",
        {
          hint: "Use the command spandrel backup.",
        },
      );
    }
    // After an error, or the last record, it cannot go on.
    running.delete(transaction);
    const { backup, records } = state;
    let item = records.next().value!;
    for (; item instanceof Wait; item = records.next().value!) yield item;
    if (item.kind !== "end") running.set(transaction, state);
    return [[Buffer.from(pack(item)), item.kind === "end", backup.done, Math.max(backup.done, backup.total)]];
  }),
});
