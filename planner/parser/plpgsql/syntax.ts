// A PL/pgSQL body as a tree. Variables are already numbered; the SQL within is parsed but not resolved.
import type { Node, TypeName } from "@pgsql/types";
import type { ParsedStatement } from "../parse.js";
import type { Namespace } from "./namespace.js";

export interface Variable {
  /** Its place among the routine's variables. */
  readonly slot: number;
  readonly name: string;
  readonly constant?: boolean;
  readonly notNull?: boolean;
  readonly cursor?: BoundCursor;
}

export interface BoundCursor {
  readonly query: Sql;
  readonly parameters: readonly Declaration[];
  readonly scrollable: boolean;
}

export type TypeSyntax =
  | Readonly<{ kind: "named"; name: TypeName }>
  /** `x%TYPE`, of a variable or a column, and `t%ROWTYPE`. */
  | Readonly<{ kind: "copied" | "row"; names: readonly string[]; scope: Namespace; array: boolean }>;

export interface Declaration {
  readonly variable: Variable;
  readonly type: TypeSyntax;
  readonly initial?: Sql;
}

/** A statement, or an expression as a SELECT of it, and the variables that it sees. */
export interface Sql extends ParsedStatement {
  readonly scope: Namespace;
}

export interface Target {
  readonly variable: Variable;
  /** The fields and subscripts after its name. */
  readonly path: readonly Node[];
  readonly scope: Namespace;
}

export type QuerySource =
  | Readonly<{ kind: "static"; sql: Sql }>
  | Readonly<{ kind: "dynamic"; text: Sql; using: readonly Sql[] }>
  /** A cursor that was declared with its query. There is an argument for each of its parameters. */
  | Readonly<{ kind: "bound"; cursor: BoundCursor; args: readonly Sql[] }>;

export interface Into {
  readonly targets: readonly Target[];
  readonly strict: boolean;
}

export interface Handler {
  /** SQLSTATEs, those ending in 000 standing for their class, or `others`. */
  readonly conditions: readonly string[];
  readonly body: readonly Statement[];
}

type Of<Kind extends string, Fields = object> = Readonly<{ kind: Kind } & Fields>;
type Looping<Kind extends string, Fields = object> = Of<
  Kind,
  Fields & { label?: string; body: readonly Statement[] }
>;

export type Block = Of<
  "block",
  {
    label?: string;
    declarations: readonly Declaration[];
    body: readonly Statement[];
    exceptions?: {
      readonly sqlState: Variable;
      readonly message: Variable;
      readonly handlers: readonly Handler[];
    };
  }
>;

export type Branch = Readonly<{ when: Sql; body: readonly Statement[] }>;
export type Severity = "DEBUG" | "LOG" | "INFO" | "NOTICE" | "WARNING" | "EXCEPTION";

export type Raise = Of<
  "raise",
  {
    severity: Severity;
    condition?: { readonly code: string; readonly name: string };
    format?: string;
    args: readonly Sql[];
    options: ReadonlyMap<string, Sql>;
  }
>;

export type Loop =
  | Looping<"while", { condition?: Sql }>
  | Looping<"forRange", { counter: Variable; from: Sql; to: Sql; step?: Sql; reverse: boolean }>
  | Looping<
      "forRows",
      { targets: readonly Target[]; source: QuerySource; record?: Variable; cursor?: Variable }
    >
  | Looping<"forEach", { targets: readonly Target[]; slice: number; array: Sql }>;

export type Command =
  | Block
  | Loop
  | Raise
  | Of<"assign", { target: Target; value: Sql }>
  | Of<"if", { branches: readonly Branch[]; otherwise: readonly Statement[] }>
  | Of<
      "case",
      {
        operand?: Readonly<{ variable: Variable; value: Sql }>;
        branches: readonly Branch[];
        otherwise?: readonly Statement[];
      }
    >
  | Of<"exit" | "continue", { label?: string; condition?: Sql }>
  | Of<"return" | "returnNext", { value?: Sql }>
  | Of<"returnQuery", { source: QuerySource }>
  | Of<"reraise">
  | Of<"commit" | "rollback", { chains: boolean }>
  | Of<"assert", { condition: Sql; message?: Sql }>
  /** PERFORM, EXECUTE and plain SQL. */
  | Of<"run", { source: QuerySource; into?: Into; discards: boolean }>
  | Of<"diagnostics", { stacked: boolean; items: readonly Readonly<{ target: Target; item: string }>[] }>
  | Of<"open", { cursor: Variable; source: QuerySource; scrollable: boolean }>
  /** MOVE has no targets. `direction` is in FETCH's words, and `count` follows them. */
  | Of<"fetch", { cursor: Variable; direction: string; count?: Sql; targets?: readonly Target[] }>
  | Of<"close", { cursor: Variable }>;

export type Statement = Command & { readonly line: number };

/** What the parser must know of the routine around a body. */
export interface Heading {
  readonly name: string;
  /** These take the first slots, and FOUND the next. An empty name is none. */
  readonly variables: readonly string[];
  /** How many of them are parameters, which `$1` can name. */
  readonly parameterCount: number;
  readonly returns: "value" | "set" | "void" | "outputs" | "setOfOutputs";
  readonly isProcedure?: boolean;
}

export interface Body {
  readonly block: Block;
  readonly slotCount: number;
  /** Whether it has a WHERE CURRENT OF. */
  readonly writesAtCursors: boolean;
  /** The names of the variables that hide others. */
  readonly shadowed: readonly string[];
  /** The variables that GET DIAGNOSTICS assigns as a whole. */
  readonly scalarTargets: readonly Variable[];
  readonly returnsSet: boolean;
  /** Whether it has a statement that might end the transaction, itself or in a procedure that it calls. */
  readonly mayEndTransaction: boolean;
  /** What a name means that is both a variable's and a column's. */
  readonly conflicts: "error" | "useVariable" | "useColumn";
}
