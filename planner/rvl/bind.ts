// From RVL's syntax to a relation: finds steps, tables and templates, and takes the branch that each condition picks.
import type { Node } from "@pgsql/types";
import { LRUCache } from "lru-cache";
import { columnOption } from "../../sql/catalog/column-options.js";
import type { FunctionDefinition } from "../../sql/catalog/definitions.js";
import { schemaNameOf } from "../../sql/catalog/schemas.js";
import { hasHiddenKey, keyColumnIds } from "../../sql/catalog/tables.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { tableNamed } from "../parser/googlesql/from.js";
import { tooDeeplyNested } from "../parser/limits.js";
import { parseTemplate } from "../parser/rvl/statements.js";
import {
  RVL_LANGUAGE,
  type NameSyntax,
  type RelationSyntax,
  type TemplateSyntax,
} from "../parser/rvl/syntax.js";
import { datatypeMismatch, syntaxError, wrongObjectType } from "../resolver/errors.js";
import { findRelationOrSystemTable, isSystemTable, undefinedRelation } from "../resolver/names/relations.js";
import { schemasToSearch } from "../resolver/names/schemas.js";
import type { Scope } from "../resolver/scope.js";
import { checkAggregation } from "./aggregations.js";
import { bindJoin, bindSelect, closed, unnamed } from "./bind-select.js";
import { holds } from "./conditions.js";
import { bindExpression, requireName, type Bound, type Parameters } from "./names.js";
import {
  argumentAt,
  argumentsFromObject,
  NO_ARGUMENTS,
  type Argument,
  type Arguments,
} from "./parameters.js";
import { isGrouping, type Column, type Relation } from "./relation.js";

/** Each use of a step or a template counts anew. */
const MAX_RELATIONS = 5000;

interface Place extends Parameters {
  readonly steps: ReadonlyMap<string, () => Bound>;
}

const templates = new LRUCache<string, TemplateSyntax>({
  maxSize: 1 << 20,
  sizeCalculation: (_, body) => body.length + 1,
  memoMethod: (body) => parseTemplate(body),
});

function named(inner: Bound, name: string): Bound {
  const relation = closed(inner);
  return { relation, columns: relation.columns, ranges: [{ name, columns: relation.columns }] };
}

/** A template's text is not the statement's, so its errors say where they are in another way. */
export function withinTemplate<Result>(name: string, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    if (error instanceof SqlError)
      Object.assign(error.fields, {
        location: undefined,
        where: error.fields.where ?? `view template ${name}`,
      });
    throw error;
  }
}

/** What it names is looked up only when it is used, since its parameters may decide that. */
export function checkTemplate({ name, body, parameters }: FunctionDefinition): void {
  if (parameters.length > 0) throw syntaxError("a view template declares its parameters in its body");
  withinTemplate(name, () => templates.memo(body));
}

export class Binder {
  #relationCount = 0;

  constructor(private readonly scope: Scope) {}

  query(syntax: RelationSyntax): Relation {
    return closed(this.#bind(syntax, { args: NO_ARGUMENTS, selected: new Set(), steps: new Map() }));
  }

  template(path: readonly string[], parameters: Argument): Relation {
    const definition = this.#findTemplate(path);
    if (!definition) throw undefinedTemplate(path);
    return closed(this.#expand(definition, (template) => argumentsFromObject(template, parameters)));
  }

  #bind(syntax: RelationSyntax, place: Place): Bound {
    if (++this.#relationCount > MAX_RELATIONS) throw tooDeeplyNested();
    this.scope.state.descend();
    const bound = this.#bindByKind(syntax, place);
    this.scope.state.ascend();
    return bound;
  }

  #bindByKind(syntax: RelationSyntax, place: Place): Bound {
    switch (syntax.kind) {
      case "name":
        return named(this.#bindName(syntax, place), syntax.path.at(-1)!);
      case "parameter": {
        const { path, location } = syntax;
        const argument = argumentAt(place.args, path);
        if (typeof argument === "function") return named(argument(), path.at(-1)!);
        return this.#bind(
          { kind: "name", path: requireName(place.args, path, location).split("."), location },
          { ...place, steps: new Map() },
        );
      }
      case "alias":
        return named(this.#bind(syntax.relation, place), syntax.alias);
      case "select":
        for (const item of syntax.items)
          if (item.kind === "value" && item.aggregation)
            checkAggregation(item.aggregation, this.scope.context);
        return bindSelect(syntax, this.#bind(syntax.from, place), place);
      case "join":
        return bindJoin(syntax, this.#bind(syntax.left, place), this.#bind(syntax.right, place), place);
      case "union":
        return union(
          syntax.operands.map((operand) => closed(this.#bind(operand, place))),
          syntax.location,
        );
      case "if":
        return this.#bind(this.#holds(syntax.condition, place) ? syntax.chosen : syntax.otherwise, place);
      case "steps": {
        const withStep = (before: Place, { name, relation }: (typeof syntax.steps)[number]): Place => ({
          ...before,
          steps: new Map(before.steps).set(name, () => this.#bind(relation, before)),
        });
        return this.#bind(syntax.result, syntax.steps.reduce(withStep, place));
      }
    }
  }

  #holds(condition: Node, place: Place): boolean {
    return holds(
      bindExpression(condition, { columns: [], ranges: [] }, { ...place, areOptional: true }),
      this.scope,
    );
  }

  #bindName({ path, args, location }: NameSyntax, place: Place): Bound {
    const step = path.length === 1 && !args ? place.steps.get(path[0].toLowerCase()) : undefined;
    const found = step?.() ?? (args ? undefined : this.#findTable(path, location));
    if (found) return found;
    const definition = this.#findTemplate(path);
    if (!definition)
      throw args ? undefinedTemplate(path, location) : undefinedRelation(tableNamed(path, location));
    const given = (args ?? []).map((arg): Argument | undefined => {
      if (arg.kind === "json") return arg.json;
      return arg.kind === "parameter" ? argumentAt(place.args, arg.path) : () => this.#bind(arg, place);
    });
    return this.#expand(definition, ({ parameters }) => {
      if (parameters.length !== given.length)
        throw syntaxError(
          `view template ${definition.name} takes ${parameters.length} arguments, not ${given.length}`,
        );
      return (name) => given[parameters.indexOf(name)];
    });
  }

  #findTable(path: readonly string[], location: number): Bound | undefined {
    const { context, state } = this.scope;
    const found =
      path.length <= 3 ? findRelationOrSystemTable(tableNamed(path, location), context) : undefined;
    if (!found) return undefined;
    if (isSystemTable(found)) {
      const table = { schemaname: found.schema, relname: found.name, inh: true };
      return unnamed({ kind: "table", table, columns: found.rows.columns!.map(({ name }) => ({ name })) });
    }
    if (!("columns" in found)) throw wrongObjectType(`"${found.name}" is not a table or a view`, location);
    state.dependencies.add(found.oid);
    const columns = found.columns.map((column): Column => ({
      name: column.name,
      aggregation: columnOption(column, "aggregation"),
    }));
    const ids = found.kind === "table" && !hasHiddenKey(found) ? keyColumnIds(found) : undefined;
    const key = ids && columns.filter((_, position) => ids.includes(found.columns[position].id));
    const table = { schemaname: schemaNameOf(context.catalog, found.parent), relname: found.name, inh: true };
    return unnamed({ kind: "table", table, columns, key: key?.every(isGrouping) ? key : undefined });
  }

  #findTemplate(path: readonly string[]): FunctionDefinition | undefined {
    const { context } = this.scope;
    const names = path.map((part) => part.toLowerCase());
    return schemasToSearch(names, context)
      .flatMap((schema) => context.catalog.functionsNamed(schema, names.at(-1)!))
      .find(({ language }) => language === RVL_LANGUAGE);
  }

  #expand(definition: FunctionDefinition, argumentsFor: (template: TemplateSyntax) => Arguments): Bound {
    const { state } = this.scope;
    state.dependencies.add(definition.oid);
    state.requirements.call(definition.oid);
    return withinTemplate(definition.name, () => {
      const template = templates.memo(definition.body);
      return this.#bind(template.body, {
        args: argumentsFor(template),
        selected: template.selected,
        steps: new Map(),
      });
    });
  }
}

const undefinedTemplate = (path: readonly string[], location?: number): SqlError =>
  new SqlError(SqlState.undefinedTable, `view template "${path.join(".")}" does not exist`, { location });

function union(operands: readonly Relation[], location: number): Bound {
  const columns = operands[0].columns.map((column) => ({ ...column }));
  for (const operand of operands) {
    if (operand.columns.length !== columns.length)
      throw syntaxError("each UNION query must have the same number of columns", location);
    const odd = columns.find(
      ({ aggregation }, position) => operand.columns[position].aggregation !== aggregation,
    );
    if (odd)
      throw datatypeMismatch(
        `column "${odd.name}" has different aggregations in the operands of UNION`,
        location,
      );
  }
  return unnamed({ kind: "union", operands, columns });
}
