// Prints stored SQL in PostgreSQL's normalised form: implicit casts shown, literals typed, names as they
// are now and as the reader's search path needs them.
//
// It walks the syntax tree, and asks what the resolver made of each node. Syntax that it has no form for is
// printed as it was written, so the result always means what the stored text does.
import type { ColumnRef, Node } from "@pgsql/types";
import type { Expr } from "../../../planner/plan/expr.js";
import type { ResolveContext } from "../../../planner/resolve-context.js";
import type { Range, RangeColumn } from "../../../planner/resolver/index.js";
import type { RelationBinding } from "../../../sql/catalog/definitions.js";
import { quoteString } from "../../../sql/catalog/identifiers.js";
import { formatType } from "../../../sql/catalog/visibility.js";
import { SqlError } from "../../../sql/core/errors.js";
import { baseType, type SqlType, type Typed } from "../../../sql/core/type.js";
import type { Value } from "../../../sql/core/value.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4 } from "../../../sql/types/integer.js";
import { numeric } from "../../../sql/types/numeric.js";
import { unknown } from "../../../sql/types/pseudo.js";
import type { SourceText } from "../../ddl/text/source-text.js";
import { printNode } from "./nodes.js";
import { atom, standsBare, type Binding, type Printed } from "./printed.js";

export interface FoundColumn {
  readonly range: Range;
  readonly column: RangeColumn;
}

export class Printer {
  indent = 0;
  /** Whether columns are printed with their ranges' names. */
  qualifies = false;
  queryDepth = 0;
  inSetOperation = false;
  /** The only column is then the keyword VALUE. */
  inDomain = false;
  /** Aliases that name their tables' columns themselves, as `t AS alias(a, b)` does. */
  readonly aliasesWithColumns = new Set<string>();
  /** What a stored query's names of relations mean. */
  bindings: readonly RelationBinding[] = [];
  /** The fields that a stored query sees in a row type. */
  fieldsOf = (rowType: SqlType): readonly { name: string }[] => baseType(rowType).fields!;
  /** By OID, the relations whose columns are printed under the names that the query knows. */
  columnAliases: ReadonlyMap<number, readonly string[]> = new Map();
  readonly #resolved = new Map<Node, Expr>();
  readonly #columns = new Map<ColumnRef, FoundColumn[]>();

  constructor(
    readonly scope: ResolveContext,
    readonly source: SourceText,
    readonly pretty: boolean,
  ) {}

  /** The tree must be resolved in this context before it is printed. */
  observing(searchPath = this.scope.searchPath): ResolveContext {
    return {
      ...this.scope,
      searchPath,
      observe: (node, expr) => this.#resolved.set(node, expr),
      observeColumn: (reference, range, column) => {
        const found = this.#columns.get(reference) ?? [];
        if (!found.some((other) => other.column === column))
          this.#columns.set(reference, [...found, { range, column }]);
      },
    };
  }

  resolved(node: Node | undefined): Expr | undefined {
    return node && this.#resolved.get(node);
  }

  columnsOf(reference: ColumnRef): readonly FoundColumn[] {
    return this.#columns.get(reference) ?? [];
  }

  /** With `type`, shows the implicit cast to it. */
  print(node: Node, type?: SqlType): Printed {
    const expr = this.resolved(node);
    if (!type || !expr || expr.type === type || (type.element ?? type).category === "P" || type === unknown)
      return printNode(this, node);
    if (expr.type !== unknown)
      return expr.type.oid === type.oid ? printNode(this, node) : this.cast(printNode(this, node), type, -1);
    const literal = this.literal(node, baseType(type));
    return literal && type.base ? this.cast(literal, type, -1) : (literal ?? printNode(this, node));
  }

  /** For a value that is assigned, where only a literal shows the type that it takes. */
  assigned(node: Node, target: Typed | undefined): string {
    const value = this.resolved(node);
    const printed = this.print(node, target && value?.type === unknown ? baseType(target.type) : undefined);
    const isCast =
      target && (target.type !== value?.type || (target.typmod >= 0 && target.typmod !== value.typmod));
    return isCast ? this.operand(printed) : this.whole(printed);
  }

  text(node: Node, type?: SqlType): string {
    return this.whole(this.print(node, type));
  }

  list(nodes: readonly Node[] = [], type?: SqlType): string {
    return nodes.map((node) => this.text(node, type)).join(", ");
  }

  /** Where commas or keywords set it apart. */
  whole({ text, binding }: Printed): string {
    return this.pretty || binding === "atom" ? text : `(${text})`;
  }

  operand(printed: Printed, parent: Binding = "test", isLeft = false): string {
    return printed.binding === "atom" || (this.pretty && standsBare(printed, parent, isLeft))
      ? printed.text
      : `(${printed.text})`;
  }

  cast(printed: Printed, type: SqlType, typmod: number): Printed {
    const operand = this.pretty ? this.operand(printed) : `(${this.whole(printed)})`;
    return atom(`${operand}::${formatType(this.scope, type, typmod)}`);
  }

  /** Undefined unless the node is a quoted literal or NULL. */
  literal(node: Node, type: SqlType, typmod = -1): Printed | undefined {
    if (!("A_Const" in node) || !(node.A_Const.sval ?? node.A_Const.isnull)) return undefined;
    if (node.A_Const.isnull) return this.constant(null, type, typmod);
    const spelling = node.A_Const.sval!.sval ?? "";
    const asWritten = atom(`${quoteString(spelling)}::${formatType(this.scope, type, typmod)}`);
    // An interval's modifier decides how its text is read.
    if (type.textIo === "stable" && typmod >= 0) return asWritten;
    try {
      return this.constant(type.parse(spelling, this.scope.environment), type, typmod);
    } catch (error) {
      if (error instanceof SqlError) return asWritten;
      throw error;
    }
  }

  constant(value: Value, type: SqlType, typmod = -1): Printed {
    const label = type === unknown ? "" : `::${formatType(this.scope, type, typmod)}`;
    if (value === null) return atom(`NULL${label}`);
    if (type === bool) return atom(value ? "true" : "false");
    const text = type.format(value, this.scope.environment);
    const readsBack =
      type === int4 ? /^\d/.test(text) : type === numeric && typmod < 0 && /^\d+\./.test(text);
    return atom(readsBack ? text : quoteString(text) + label);
  }
}
