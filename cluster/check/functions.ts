// The functions behind `spandrel check`. They take no lock, and give a row for each problem that they find.
import { Ddl } from "../../exec/ddl/context.js";
import type { DataAccess } from "../../exec/engine.js";
import { forwarding } from "../../exec/partitions/root-union.js";
import { statementOf, type StatementContext } from "../../exec/session.js";
import "../../exec/system/index.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { CatalogObject } from "../../sql/catalog/definitions.js";
import { layoutOf, type SecondaryIndex } from "../../sql/catalog/tables.js";
import { qualifiedName } from "../../sql/catalog/visibility.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { waitingTableFunction } from "../../sql/core/function.js";
import type { Value } from "../../sql/core/value.js";
import { definedTypeNamed } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { int4 } from "../../sql/types/integer.js";
import { text } from "../../sql/types/text.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import { requireSuperuser, returning } from "../admin/declarations.js";
import { atGateway } from "../admin/forwarding.js";
import { gatewayOf } from "../admin/functions.js";
import { SYSTEM_GROUP } from "../system/system-log.js";
import { testsOfTable } from "./constraints.js";
import { problemsOfIndex } from "./indexes.js";

/** The classes of errors that say nothing of the data: a cancel, a lost node, a want of memory, a conflict. */
const NOT_FINDINGS = /^(08|40|53|57|72)/;

/** Runs DDL's own checks on the statement's snapshot, which needs none of their locks. */
class Inspection extends Ddl {
  constructor(statement: StatementContext) {
    super(statement);
    const snapshot: DataAccess = {
      ...forwarding(statement.access),
      *lockLatest() {
        return [];
      },
      *nextCommand() {
        return snapshot;
      },
      close() {},
    };
    this.watch = () => snapshot;
  }

  override *lock(): Task {}
}

function* findings(test: Task<string[] | void>): Task<string[]> {
  try {
    return (yield* test) ?? [];
  } catch (error) {
    if (!(error instanceof SqlError) || NOT_FINDINGS.test(error.code)) throw error;
    return [error.fields.detail ? `${error.message}: ${error.fields.detail}` : error.message];
  }
}

function testsOf(ddl: Ddl, relation: CatalogObject | undefined): Task<string[] | void>[] {
  if (relation?.kind === "table") return testsOfTable(ddl, relation);
  if (relation?.kind !== "index")
    throw new SqlError(SqlState.wrongObjectType, "only users' tables and indexes can be checked");
  const table = ddl.table(relation.table);
  if (!relation.secondary || relation.transition || table.partitioning) return [];
  return [ddl.session.maintainAs(table.owner, problemsOfIndex(ddl, relation as SecondaryIndex))];
}

waitingTableFunction({
  ...returning({ problem: text }),
  name: "check_relation",
  args: [definedTypeNamed("regclass")!],
  argNames: ["relation"],
  run: atGateway("check_relation", function* (oid: Value) {
    requireSuperuser(this, "check a relation");
    const ddl = new Inspection(statementOf(this));
    if (ddl.session.transaction.hasWritten)
      throw new SqlError(
        SqlState.activeSqlTransaction,
        "cannot check a relation in a transaction that has written",
      );
    const problems: string[] = [];
    for (const test of testsOf(ddl, ddl.catalog.get(Number(oid)))) problems.push(...(yield* findings(test)));
    return [...new Set(problems)].map((problem) => [problem]);
  }),
});

function namesByIndexId(catalog: Catalog): Map<number | undefined, string> {
  const stored = [...catalog.objects()].filter(layoutOf);
  return new Map(stored.map((object) => [layoutOf(object)!.id, qualifiedName(catalog, object)]));
}

waitingTableFunction({
  ...returning({ relation: text, problem: text }),
  name: "check_store",
  args: [int4],
  argNames: ["group_id"],
  run: atGateway("check_store", function* (groupId: Value) {
    requireSuperuser(this, "check a store");
    const gateway = gatewayOf(this);
    const link = gateway.groups.find(({ id }) => id === groupId);
    if (!link && groupId !== SYSTEM_GROUP) throw invalidParameter(`group ${Number(groupId)} does not exist`);
    const damage = yield* (
      gateway.replication?.compare(Number(groupId)) ??
      link?.insist(({ service }) => service.verify()) ??
      gateway.log.verify()
    );
    const names = namesByIndexId(gateway.catalog);
    return damage.map(({ indexId, message }) => [names.get(indexId) ?? null, message]);
  }),
});
