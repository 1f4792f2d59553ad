// SET CONSTRAINTS.
import type { RangeVar } from "@pgsql/types";
import { listOf } from "../../planner/parser/nodes.js";
import { constraintsOf } from "../../sql/catalog/constraints.js";
import { withCopies } from "../../sql/catalog/partitions.js";
import { schemaNamed } from "../../sql/catalog/schemas.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { runStatement } from "../session/run-statement.js";
import type { Session } from "../session/session.js";
import type { Handler } from "../session/statement.js";
import { warnOutsideBlock } from "./set.js";

interface Constraint {
  readonly oid: number;
  readonly name: string;
  readonly deferrable?: boolean;
}

function constraintsIn({ catalog }: Session, schema: number): Constraint[] {
  return catalog.list("relation", schema).flatMap((table): Constraint[] => {
    if (table.kind !== "table") return [];
    const ordinary = constraintsOf(catalog, table).map((constraint) =>
      "index" in constraint ? { ...constraint, ...constraint.index.deferral } : constraint,
    );
    const triggers = (table.triggers ?? []).flatMap(({ oid, name, constraint }) =>
      constraint ? [{ oid, name, ...constraint }] : [],
    );
    return [...ordinary, ...triggers];
  });
}

function schemasToSearch(session: Session, name: string | undefined): readonly number[] {
  if (name === undefined) return session.searchPath();
  const schema = schemaNamed(session.catalog, session.databaseOid, name, session.processId);
  if (schema === undefined) throw new SqlError(SqlState.invalidSchemaName, `schema "${name}" does not exist`);
  return [schema];
}

/** Constraints of different tables may share a name. The first schema that has any decides. */
function findConstraints(session: Session, { schemaname, relname }: RangeVar, deferred: boolean): number[] {
  for (const schema of schemasToSearch(session, schemaname)) {
    const found = constraintsIn(session, schema).filter(({ name }) => name === relname);
    if (deferred && found.some(({ deferrable }) => !deferrable)) {
      throw new SqlError(SqlState.wrongObjectType, `constraint "${relname}" is not deferrable`);
    }
    if (found.length > 0)
      return withCopies(
        session.catalog,
        found.map(({ oid }) => oid),
      );
  }
  throw new SqlError(SqlState.undefinedObject, `constraint "${relname}" does not exist`);
}

export const setConstraints: Handler = {
  *run(session, { statement }) {
    const { constraints, deferred = false } = statement.body("ConstraintsSetStmt");
    warnOutsideBlock(session, "SET CONSTRAINTS");
    const oids =
      constraints &&
      listOf(constraints, "RangeVar").flatMap((name) => findConstraints(session, name, deferred));
    session.deferred.setMode(oids, deferred);
    if (!deferred && session.block.begun)
      yield* runStatement(session, (context) => session.deferred.run(context, oids));
    return { tag: "SET CONSTRAINTS" };
  },
};
