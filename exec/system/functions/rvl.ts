// The functions that show the SQL which RVL becomes.
import type { SelectStmt } from "@pgsql/types";
import { checkText } from "../../../planner/parser/limits.js";
import { parseRvl } from "../../../planner/parser/rvl/statements.js";
import { newScope, resolveSelect, type Scope } from "../../../planner/resolver/index.js";
import { Binder } from "../../../planner/rvl/bind.js";
import { columnNamed, undefinedColumn } from "../../../planner/rvl/names.js";
import type { Column, Relation } from "../../../planner/rvl/relation.js";
import { sqlFor, templatePath } from "../../../planner/rvl/resolve.js";
import type { Environment } from "../../../sql/core/environment.js";
import { scalar } from "../../../sql/core/function.js";
import { jsonb } from "../../../sql/json/types.js";
import { arrayOf, EMPTY_ARRAY } from "../../../sql/types/array.js";
import { text } from "../../../sql/types/text.js";
import { Respelling } from "../../ddl/text/respelling.js";
import { IN_SESSION, scopeOf } from "../scope.js";

function showSql(environment: Environment, make: (scope: Scope) => SelectStmt): string {
  const respelling = new Respelling();
  const scope = newScope({ ...scopeOf(environment), respell: respelling.note });
  const select = scope.state.readingStoredText(() => {
    const made = make(scope);
    resolveSelect(made, scope);
    return made;
  });
  return respelling.query({ SelectStmt: select });
}

function requireColumn({ columns }: Relation, name: string): Column {
  const column = columnNamed(columns, name);
  if (!column) throw undefinedColumn(name);
  return column;
}

const traits = { ...IN_SESSION, schema: "spandrel", returns: text } as const;

scalar({
  ...traits,
  name: "view_sql",
  args: [text, jsonb, arrayOf(text)],
  argNames: ["name", "parameters", "columns"],
  defaults: ["{}", EMPTY_ARRAY],
  run(name, parameters, { elements }) {
    return showSql(this, (scope) => {
      const relation = new Binder(scope).template(templatePath(name), parameters);
      const columns = elements.map((column) => requireColumn(relation, (column as string | null) ?? ""));
      return sqlFor(relation, columns.length > 0 ? columns : relation.columns, true);
    });
  },
});

scalar({
  ...traits,
  name: "rvl_sql",
  args: [text],
  argNames: ["query"],
  run(query) {
    checkText(query);
    return showSql(this, (scope) => {
      const relation = new Binder(scope).query(parseRvl(query));
      return sqlFor(relation, relation.columns, true);
    });
  },
});
