// A parsed statement, which sessions share, and what each kind of statement must be able to do.
import { fieldsOf, type NodeFields, type NodeKind } from "../../planner/parser/nodes.js";
import type { ParsedStatement } from "../../planner/parser/parse.js";
import type { Query } from "../../planner/plan/query.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";
import type { CachedPlan } from "./plan-cache.js";
import type { Result, ResultField } from "./result.js";
import type { Session } from "./session.js";

/** What the client said of each parameter, if anything. Null where parameters are not allowed. */
export type DeclaredTypes = readonly (SqlType | undefined)[] | null;

export interface Description {
  readonly parameterTypes: readonly SqlType[];
  /** Absent when the statement returns no result set. */
  readonly fields?: readonly ResultField[];
}

/** A statement with values for its parameters. */
export interface Invocation {
  readonly statement: Statement;
  readonly parameterTypes: DeclaredTypes;
  readonly parameters: readonly Value[];
}

export interface Handler {
  /** Left out by statements that take no parameters and return no rows. Runs nothing. */
  describe?(session: Session, statement: Statement, declared: DeclaredTypes): Description;
  run(session: Session, invocation: Invocation): Task<Result>;
  /** Whether it may run in a transaction block that has failed. */
  endsFailure?(statement: Statement): boolean;
}

export class Statement {
  /** For the different databases, search paths and parameter types that it has been used with. */
  plans: readonly CachedPlan[] = [];
  /** The statement within an EXPLAIN, a DECLARE, a PREPARE or a COPY, once it has been needed. */
  inner: Statement | undefined;

  constructor(
    readonly parsed: ParsedStatement,
    readonly handler: Handler,
    /** Changes the resolved query before it is optimized. The client is told only of the columns that it had before. */
    readonly amend?: (resolved: Query) => Query,
  ) {}

  /** For the statement's handler, which knows its kind. */
  body<Kind extends NodeKind>(kind: Kind): NodeFields<Kind> {
    return fieldsOf(this.parsed.node, kind)!;
  }
}
