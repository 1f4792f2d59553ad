// The reference engine: SQL in, an annotated result out. Tables are arrays of rows.
//
// Invariant: it shares the parser, the resolver and the function library with the server, and nothing that comes
// after them: no rewrite rule, no generated code, no storage.
import type { CreateStmt } from "@pgsql/types";
import { listOf } from "../../planner/parser/nodes.js";
import { parseInDialect, type Dialect } from "../../planner/parser/dialects.js";
import type { Query } from "../../planner/plan/query.js";
import type { ResolveContext } from "../../planner/resolve-context.js";
import { resolveStatement, resolveTypeName } from "../../planner/resolver/index.js";
import { Catalog } from "../../sql/catalog/catalog.js";
import {
  BUILT_IN_SCHEMAS,
  FIRST_USER_OID,
  HIDDEN_KEY_ID,
  type SchemaDefinition,
  type TableDefinition,
} from "../../sql/catalog/definitions.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import type { Row } from "../../sql/core/value.js";
import { storedType } from "../../sql/types/fixed.js";
import { int8 } from "../../sql/types/integer.js";
import type { Rows } from "../harness/answer.js";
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

const DATABASE_OID = 1;
const OWNER_OID = 10;
const SCHEMA: SchemaDefinition = {
  kind: "schema",
  oid: 2200,
  name: "public",
  parent: DATABASE_OID,
  owner: OWNER_OID,
};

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

  /** Runs CREATE TABLE, a query or a write. Keys, indexes and partitions change no answer, and are left out. */
  execute(sql: string, dialect: Dialect = "postgresql"): ReferenceResult {
    const [{ node }] = parseInDialect(sql, dialect);
    if ("CreateStmt" in node) this.#createTable(node.CreateStmt);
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

  #createTable({ relation, tableElts }: CreateStmt): void {
    const oid = (this.#lastOid += 3);
    const name = relation!.relname!;
    const columns = listOf(
      tableElts?.filter((element) => "ColumnDef" in element),
      "ColumnDef",
    ).map(({ colname, typeName }, position) => ({
      id: position + 1,
      name: colname!,
      notNull: false,
      ...resolveTypeName(typeName!, this.#context),
    }));
    const stored = columns.map((column) => ({ id: column.id, type: storedType(column), missing: null }));
    const table: TableDefinition = {
      kind: "table",
      oid,
      name,
      parent: SCHEMA.oid,
      owner: OWNER_OID,
      rowTypeOid: oid + 1,
      rowArrayTypeOid: oid + 2,
      lastColumnId: columns.length,
      columns,
      layout: {
        id: oid,
        keyspace: oid,
        name,
        columns: [...stored, { id: HIDDEN_KEY_ID, type: int8, missing: null }],
        key: [{ position: columns.length, descending: false, nullsFirst: false }],
        shardingKeyLength: 1,
      },
      indexes: [],
      checks: [],
      foreignKeys: [],
      referencedBy: [],
    };
    this.#catalog = this.#catalog.apply([{ oid, object: table }]);
    this.#tables.set(oid, []);
  }
}
