// What names mean at one place in a statement.
//
// A Scope is immutable. Each SELECT or DML statement has one QueryLevel, which its scopes share
// and which collects the calls that are computed outside of the expressions that hold them.
import type { WindowDef } from "@pgsql/types";
import type { SqlType } from "../../sql/core/type.js";
import type { Column, Expr } from "../plan/expr.js";
import type { ResultColumn } from "../plan/query.js";
import type { ResolveContext } from "../resolve-context.js";
import { CLAUSES, type Clause, type ClauseName } from "./clause.js";
import type { PendingAggregate, PendingGrouping } from "./expressions/aggregates.js";
import type { PendingWindowCall } from "./expressions/windows.js";
import type { ScannedTable } from "./from/tables.js";
import type { CommonTable } from "./query/common-tables.js";
import type { SetCall } from "./query/set-calls.js";
import type { StatementState } from "./state.js";
import { inheritCollation } from "./typing/collations.js";

export interface RangeColumn {
  readonly name: string;
  /** Copied into every use, so it must hold no subquery and define no column. */
  readonly value: Expr;
  readonly origin?: ResultColumn["origin"];
  /** Called for each reference to it. */
  readonly noteUse?: () => void;
}

/** Something in FROM, as names see it. */
export interface Range {
  /** Absent where it cannot qualify a column. */
  readonly name?: string;
  readonly columns: readonly RangeColumn[];
  /** Its columns need qualifying, and `*` leaves them out. */
  readonly qualifiedOnly?: boolean;
  /** The relation that it reads. The schema may qualify `name` unless that is an alias. */
  readonly relation?: { readonly oid: number; readonly name: string; readonly schema: number };
  readonly aliased?: boolean;
  /** For a table: its row in stored types, which `ctid` is made from. */
  readonly stored?: readonly Expr[];
  /** In RETURNING: the key of the row that ON CONFLICT found, which `xmax` tells of. NULL if there was none. */
  readonly conflict?: Expr;
  /** How many of its columns `*` stands for, if not all. */
  readonly listedColumns?: number;
  /** What the whole row is made of. Defaults to `columns`, of which a stored query sees only those that it knew. */
  readonly rowColumns?: readonly RangeColumn[];
  /** The whole row's type. Defaults to a record of `columns`. */
  readonly rowType?: () => SqlType;
  /** For a function that returns a single value: the range's name then means that value, not a row. */
  readonly scalar?: boolean;
  /** NULL exactly where an outer join found no row, so that the whole row is NULL too. */
  readonly witness?: Expr;
  /** In sight of a LATERAL item that may not use it. */
  readonly forbidden?: boolean;
  /** Counts the references to it, and is shared with its copies. */
  readonly usage: { count: number };
}

export const newRange = (fields: Omit<Range, "usage">): Range => ({ ...fields, usage: { count: 0 } });

export class QueryLevel {
  readonly aggregates: PendingAggregate[] = [];
  readonly groupings: PendingGrouping[] = [];
  readonly windowCalls: PendingWindowCall[] = [];
  setCalls: SetCall[] = [];
  readonly namedWindows = new Map<string, WindowDef>();
  /** Every range so far, in sight or not, for messages. */
  readonly ranges: Range[] = [];
  readonly tables: ScannedTable[] = [];
  /** In a SELECT: what is to be done once all of its clauses have named their columns. */
  afterNames: (() => void)[] | undefined;
  readsWorkingTable = false;
  /** For a statement that writes, these two say which policies apply. */
  readsTarget = false;
  isMerge = false;
  /** Comparing these before and after resolving an expression tells what it used of this level. */
  readonly uses = { columns: 0, aggregates: 0, windows: 0, sets: 0 };
}

interface ScopeFields {
  readonly parent?: Scope;
  readonly level: QueryLevel;
  readonly ranges: readonly Range[];
  readonly clause: Clause;
  readonly commonTables: ReadonlyMap<string, CommonTable>;
}

export class Scope implements ScopeFields {
  /** The place in the enclosing query where this one stands. */
  readonly parent?: Scope;
  readonly level: QueryLevel;
  readonly ranges: readonly Range[];
  readonly clause: Clause;
  readonly commonTables: ReadonlyMap<string, CommonTable>;

  private constructor(
    readonly state: StatementState,
    fields: ScopeFields,
  ) {
    this.parent = fields.parent;
    this.level = fields.level;
    this.ranges = fields.ranges;
    this.clause = fields.clause;
    this.commonTables = fields.commonTables;
  }

  /** A scope with nothing in sight. */
  static root(state: StatementState): Scope {
    return new Scope(state, {
      level: new QueryLevel(),
      ranges: [],
      clause: CLAUSES.from,
      commonTables: new Map(),
    });
  }

  get context(): ResolveContext {
    return this.state.context;
  }

  /** The scope of a query that stands here. */
  nested(): Scope {
    return this.#changed({ parent: this, level: new QueryLevel(), ranges: [], clause: CLAUSES.from });
  }

  /** With these in sight, in place of this level's others. */
  seeing(ranges: readonly Range[]): Scope {
    return this.#changed({ ranges });
  }

  in(clause: ClauseName): Scope {
    return this.#changed({ clause: CLAUSES[clause] });
  }

  withCommonTables(tables: readonly CommonTable[]): Scope {
    const added = tables.map((table) => [table.name, table] as const);
    return this.#changed({ commonTables: new Map([...this.commonTables, ...added]) });
  }

  /** This scope, then each enclosing one. */
  outwards(): Scope[] {
    const scopes: Scope[] = [this];
    for (let outer = this.parent; outer; outer = outer.parent) scopes.push(outer);
    return scopes;
  }

  /** A column to hold a value. */
  columnFor(value: Expr, name = value.kind === "Column" ? value.name : "?column?"): Column {
    return inheritCollation(this.state.newColumn(name, value), [value], this);
  }

  #changed(changes: Partial<ScopeFields>): Scope {
    const { parent, level, ranges, clause, commonTables } = this;
    return new Scope(this.state, { parent, level, ranges, clause, commonTables, ...changes });
  }
}
