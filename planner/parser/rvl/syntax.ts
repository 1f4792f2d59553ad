// RVL as it is written. Its expressions are GoogleSQL's, in which `$name.part` is a call of `$parameter`.
import type { Node, SelectStmt } from "@pgsql/types";

export type JoinType = "inner" | "left" | "right" | "full";

export type Item =
  /** Of one range, or of all. */
  | Readonly<{ kind: "star"; range?: string; except: readonly string[]; location: number }>
  | Readonly<{ kind: "value"; value: Node; alias?: string; aggregation?: string; location: number }>;

export interface SelectSyntax {
  readonly kind: "select";
  readonly items: readonly Item[];
  readonly from: RelationSyntax;
  readonly where?: Node;
  /** SortBy nodes, over the select list. */
  readonly orderBy?: readonly Node[];
  readonly limit?: Pick<SelectStmt, "limitCount" | "limitOffset" | "limitOption">;
}

export interface JoinSyntax {
  readonly kind: "join";
  readonly type: JoinType;
  readonly left: RelationSyntax;
  readonly right: RelationSyntax;
  readonly on?: Node;
  /** Paths of one part, or parameters. */
  readonly using?: readonly Node[];
}

/** A step, a table, or a view template. */
export interface NameSyntax {
  readonly kind: "name";
  readonly path: readonly string[];
  /** Only a template takes them. */
  readonly args?: readonly (RelationSyntax | Readonly<{ kind: "json"; json: string }>)[];
  readonly location: number;
}

export type RelationSyntax =
  | SelectSyntax
  | JoinSyntax
  | NameSyntax
  | Readonly<{ kind: "parameter"; path: readonly string[]; location: number }>
  | Readonly<{ kind: "alias"; relation: RelationSyntax; alias: string }>
  | Readonly<{ kind: "union"; operands: readonly RelationSyntax[]; location: number }>
  | Readonly<{
      kind: "if";
      condition: Node;
      chosen: RelationSyntax;
      otherwise: RelationSyntax;
      location: number;
    }>
  /** Each step sees those before it. */
  | Readonly<{ kind: "steps"; steps: readonly Step[]; result: RelationSyntax }>;

export interface Step {
  readonly name: string;
  readonly relation: RelationSyntax;
}

export interface TemplateSyntax {
  readonly parameters: readonly string[];
  readonly body: RelationSyntax;
  /** The parameters that stand alone in a select list, as their dotted paths. */
  readonly selected: ReadonlySet<string>;
}

/** A whole statement in RVL. No other field of it means anything. */
export interface RvlSelect extends SelectStmt {
  rvl?: RelationSyntax;
  foldsNames?: boolean;
}

/** A view template is kept as a function without parameters, in this language. */
export const RVL_LANGUAGE = "rvl";
