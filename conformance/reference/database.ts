// The reference engine: SQL in, an annotated result out. Tables are arrays of rows.
//
// Invariant: it shares the parser, the resolver and the function library with the server, and nothing that comes
// after them: no rewrite rule, no generated code, no storage.
import type { AlterTableStmt, CreateStmt } from "@pgsql/types";
import { fieldsOf, listOf } from "../../planner/parser/nodes.js";
import { parseInDialect, type Dialect } from "../../planner/parser/dialects.js";
import type { Query } from "../../planner/plan/query.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { requireRelation, resolveStatement } from "../../planner/resolver/index.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import { BUILT_IN_SCHEMAS, FIRST_USER_OID, type TableDefinition } from "../../sql/catalog/definitions.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import type { Row } from "../../sql/core/value.js";
import { storedType } from "../../sql/types/fixed.js";
import type { Rows } from "../harness/answer.js";
import { columnFrom, DATABASE_OID, OIDS_PER_TABLE, SCHEMA, tableDefinition } from "./definitions.js";
import { Evaluation } from "./evaluation.js";
import { relationOf } from "./operators.js";
import { Bindings, idsOf, valuesOf } from "./relation.js";

/** What a right answer may differ in. */
export interface Annotation {
  /** Present if the result is ordered: a rising number for each row, shared by rows that may change places. */
  readonly ranks?: readonly number[];
  /** Floats may differ in their last digits, and equal values in their spelling. */
  readonly isImprecise: boolean;
  /** Why there is no unique answer, if there is none. */
  readonly ambiguity?: string;
}

export type ReferenceResult = Rows & Annotation;

/** `loadParser` must have finished. */
export class ReferenceDatabase {
  #catalog = Catalog.EMPTY.apply([{ oid: SCHEMA.oid, object: SCHEMA }]);
  #tables = new Map<number, readonly Row[]>();
  #lastOid = FIRST_USER_OID;
  #lastRowId = 0;

  get #context(): ResolveContext {
    return {
      catalog: this.#catalog,
      databaseOid: DATABASE_OID,
      searchPath: [BUILT_IN_SCHEMAS.pg_catalog, SCHEMA.oid],
      environment: DEFAULT_ENVIRONMENT,
    };
  }

  /** Runs CREATE TABLE, ADD COLUMN, a query or a write. Keys, indexes and partitions change no answer, and are left out. */
  execute(sql: string, dialect: Dialect = "postgresql"): ReferenceResult {
    const [{ node }] = parseInDialect(sql, dialect);
    if ("CreateStmt" in node) this.#createTable(node.CreateStmt);
    else if ("AlterTableStmt" in node) this.#alterTable(node.AlterTableStmt);
    else if (!("IndexStmt" in node)) return this.#run(resolveStatement(node, this.#context, null));
    return { typeOids: [], rows: [], isImprecise: false };
  }

  /** Undoes whatever `work` writes. */
  rolledBack<Result>(work: () => Result): Result {
    const before = this.#tables;
    try {
      return work();
    } finally {
      this.#tables = before;
    }
  }

  #run({ plan, results }: Query): ReferenceResult {
    const evaluation = new Evaluation(this.#tables, () => ++this.#lastRowId);
    const relation = relationOf(plan, Bindings.NONE, evaluation);
    this.#tables = new Map([...this.#tables, ...evaluation.written]);
    const columns = results?.map(({ column }) => column) ?? [];
    const rows = (results ? valuesOf(relation, idsOf(columns)) : []).map((row) =>
      row.map((value, at) =>
        value === null ? null : columns[at].type.format(value, evaluation.environment),
      ),
    );
    const { isImprecise, ambiguity } = evaluation;
    return {
      typeOids: columns.map(({ type }) => type.oid),
      rows,
      ranks: relation.ranks,
      isImprecise,
      ambiguity,
    };
  }

  #createTable({ relation, tableElts = [] }: CreateStmt): void {
    const definitions = tableElts.flatMap((element) => fieldsOf(element, "ColumnDef") ?? []);
    const columns = definitions.map((definition, position) =>
      columnFrom(definition, position, this.#context),
    );
    this.#put(tableDefinition((this.#lastOid += OIDS_PER_TABLE), relation!.relname!, columns), []);
  }

  /** Only ADD COLUMN with a quoted default. */
  #alterTable({ relation, cmds }: AlterTableStmt): void {
    const { oid, name, columns } = requireRelation(relation!, this.#context) as TableDefinition;
    const definition = fieldsOf(listOf(cmds, "AlterTableCmd")[0].def, "ColumnDef")!;
    const column = columnFrom(definition, columns.length, this.#context);
    const { raw_expr } = listOf(definition.constraints, "Constraint").find(
      ({ contype }) => contype === "CONSTR_DEFAULT",
    )!;
    const type = storedType(column);
    const parsed = type.parse(fieldsOf(raw_expr, "A_Const")!.sval!.sval ?? "", DEFAULT_ENVIRONMENT);
    const value =
      type.modifier && column.typmod >= 0 ? type.modifier.apply(parsed, column.typmod, false) : parsed;
    const rows = this.#tables.get(oid)!.map((row) => row.toSpliced(columns.length, 0, value));
    this.#put(tableDefinition(oid, name, [...columns, column]), rows);
  }

  #put(table: TableDefinition, rows: readonly Row[]): void {
    this.#catalog = this.#catalog.apply([{ oid: table.oid, object: table }]);
    this.#tables.set(table.oid, rows);
  }
}
