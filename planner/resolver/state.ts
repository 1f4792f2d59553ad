// What all parts of one statement share while it is resolved.
import type { Node, SubLink } from "@pgsql/types";
import type { FileBinding, RowTypeBinding, ViewDefinition } from "../../sql/catalog/definitions.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType, Typed } from "../../sql/core/type.js";
import { unknown } from "../../sql/types/pseudo.js";
import { startOf } from "../parser/nodes.js";
import { tooDeeplyNested } from "../parser/limits.js";
import type { Column, ColumnId, Expr, Parameter } from "../plan/expr.js";
import type { ResolveContext } from "../resolve-context.js";
import type { Variables } from "./names/variables.js";
import { Requirements } from "./requirements.js";
import type { UserCasts } from "./typing/pathways.js";

/** Every later pass recurses over the tree, so its depth is bounded here, once. */
export const MAX_DEPTH = 600;
const MAX_PARAMETERS = 65535;

/** What a text from the catalog sees that the statement's own does not. */
export interface Surroundings extends Partial<
  Pick<ViewDefinition, "searchPath" | "bindings" | "rowTypes" | "files" | "owner" | "options">
> {
  /** It is a default, a check or the like, which reads its own row without any privilege. */
  readonly isStoredExpression?: boolean;
  readonly variables?: Variables;
  readonly observe?: ResolveContext["observe"];
}

export class StatementState {
  /** OIDs of catalog objects. */
  readonly dependencies = new Set<number>();
  readonly writtenTables = new Set<number>();
  readonly rowTypes = new Map<number, RowTypeBinding>();
  readonly files: FileBinding[] = [];
  readonly fileVersions: string[] = [];
  readonly requirements: Requirements = new Requirements(this);
  /** The syntax that an expression came from, for the positions of errors. */
  readonly sources = new Map<Expr, Node>();
  /** What each scalar subquery calls its column. */
  readonly subqueryNames = new Map<SubLink, string>();
  /** The OIDs of the views and functions being expanded, outermost first. */
  readonly openDefinitions: number[] = [];
  /** Of the stored text being read, if any. */
  surroundings: Surroundings = {};
  readonly columnCollations = new Map<ColumnId, string>();
  usesCollations = false;
  dependsOnViewer = false;
  columnCount = 0;

  #context: ResolveContext;
  readonly #parameterTypes: (SqlType | undefined)[] | null;
  readonly #untypedParameters = new Set<Parameter>();
  #depth = 0;
  #commonTableCount = 0;

  /** A parameter without a type gets one from its use. With null, the statement may have no parameters. */
  constructor(context: ResolveContext, parameterTypes: readonly (SqlType | undefined)[] | null = null) {
    this.#context = context;
    this.#parameterTypes =
      parameterTypes && parameterTypes.map((type) => (type === unknown ? undefined : type));
  }

  get context(): ResolveContext {
    return this.#context;
  }

  #userCasts: UserCasts | undefined;

  get userCasts(): UserCasts {
    return (this.#userCasts ??= this.context.catalog.list("cast", this.context.databaseOid));
  }

  newColumn(name: string, { type, typmod }: Typed): Column {
    return { id: this.columnCount++, name, type, typmod };
  }

  newCommonTableId(): number {
    return this.#commonTableCount++;
  }

  locationOf(expr: Expr): number | undefined {
    return startOf(this.sources.get(expr));
  }

  /** Each must be matched by `ascend`, unless the statement fails. */
  descend(levels = 1): void {
    this.#depth += levels;
    if (this.#depth > MAX_DEPTH) throw tooDeeplyNested(MAX_DEPTH);
  }

  ascend(levels = 1): void {
    this.#depth -= levels;
  }

  /** Reads SQL from the catalog, whose locations mean nothing in the statement's text. */
  readingStoredText<Result>(read: () => Result, inner: Surroundings = {}): Result {
    const { context, surroundings } = this;
    this.#context = {
      ...context,
      searchPath: inner.searchPath ?? context.searchPath,
      observe: inner.observe,
      observeColumn: undefined,
    };
    this.surroundings = inner;
    try {
      return read();
    } catch (error) {
      if (error instanceof SqlError) error.fields.location = undefined;
      throw error;
    } finally {
      this.#context = context;
      this.surroundings = surroundings;
    }
  }

  /** `number` counts from 1. */
  parameter(number: number, location: number | undefined): Expr {
    const { variables } = this.surroundings;
    const given = variables?.find([`$${number}`]);
    if (given) return { ...given.value };
    const types = variables ? null : this.#parameterTypes;
    if (!types || number < 1 || number > MAX_PARAMETERS) {
      throw new SqlError(SqlState.undefinedParameter, `there is no parameter $${number}`, { location });
    }
    while (types.length < number) types.push(undefined);
    const index = number - 1;
    const parameter: Parameter = { kind: "Parameter", index, type: types[index] ?? unknown, typmod: -1 };
    if (!types[index]) this.#untypedParameters.add(parameter);
    return parameter;
  }

  /** For an operand that is used again, as BETWEEN's is: a parameter keeps the type that its first use gave it. */
  reused(expr: Expr): Expr {
    if (expr.kind !== "Parameter" || expr.type !== unknown || this.#untypedParameters.has(expr)) return expr;
    return { ...expr, type: this.#parameterTypes![expr.index]! };
  }

  inferParameter(parameter: Parameter, type: SqlType): Parameter {
    const earlier = (this.#parameterTypes![parameter.index] ??= type);
    if (earlier !== type) {
      const message = `inconsistent types deduced for parameter $${parameter.index + 1}`;
      throw new SqlError(SqlState.ambiguousParameter, message, {
        detail: `${earlier.displayName} versus ${type.displayName}`,
        location: this.locationOf(parameter),
      });
    }
    this.#untypedParameters.delete(parameter);
    return { ...parameter, type };
  }

  /** Once the whole statement is resolved. */
  parameterTypes(): SqlType[] {
    const types = this.#parameterTypes ?? [];
    const undetermined = (index: number): string =>
      `could not determine data type of parameter $${index + 1}`;
    for (const parameter of this.#untypedParameters) {
      if (!types[parameter.index]) continue;
      const location = this.locationOf(parameter);
      throw new SqlError(SqlState.ambiguousParameter, undetermined(parameter.index), { location });
    }
    return types.map((type, index) => {
      if (!type) throw new SqlError(SqlState.indeterminateDatatype, undetermined(index));
      return type;
    });
  }
}
