// The entry to resolving what GoogleSQL's grammar leaves as calls in its reserved schema.
import type { FuncCall } from "@pgsql/types";
import { unsupported } from "../../../sql/core/errors.js";
import { SAFELY } from "../../../sql/googlesql/wrappers.js";
import { text } from "../../../sql/types/text.js";
import { googleName } from "../../parser/googlesql/nodes.js";
import { fieldsOf } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { mapOperands } from "../../plan/walk.js";
import { call, constant } from "../build.js";
import { syntaxError } from "../errors.js";
import { checkPlainSyntax, resolveArguments } from "../expressions/calls.js";
import { resolveExpression } from "../expressions/expression.js";
import { UseTracker } from "../expressions/use-tracker.js";
import type { Scope } from "../scope.js";
import { aggregateForm } from "./aggregates.js";
import { arrayForms, arraySyntaxForms } from "./arrays.js";
import { castForms } from "./casts.js";
import { resolveComparison } from "./comparisons.js";
import { callFunction, respell, type Form, type FormCall, type SyntaxForm } from "./forms.js";
import { functionForms } from "./functions.js";
import { operatorForms } from "./operators.js";
import { structForms } from "./structs.js";

let forms: ReadonlyMap<string, Form> | undefined;
let syntaxForms: ReadonlyMap<string, SyntaxForm> | undefined;

/** The tables are made on first use, because these modules and the resolver's import each other. */
function formNamed(name: string): Form | undefined {
  forms ??= new Map([
    ...Object.entries({ ...operatorForms, ...castForms, ...structForms, ...arrayForms, ...functionForms }),
    ...["add", "subtract", "multiply", "divide", "negate"].map(
      (operator) => [`safe_${operator}`, safeOperator(`$${operator}`)] as const,
    ),
  ]);
  return forms.get(name);
}

const safeOperator =
  (name: string): Form =>
  (site) =>
    safely(formNamed(name)!({ ...site, name }), site);

function syntaxFormNamed(name: string): SyntaxForm | undefined {
  syntaxForms ??= new Map(
    Object.entries({ ...arraySyntaxForms, $compare: resolveComparison, $safe: resolveSafe }),
  );
  return syntaxForms.get(name);
}

/** The long lists of a constructor are not held to a function's limit on arguments. */
const TAKES_LISTS = new Set([
  "$array",
  "$typed_array",
  "$struct",
  "$new",
  "concat",
  "coalesce",
  "json_array",
  "json_object",
]);

export function withArguments(name: string, syntax: FuncCall, scope: Scope): FormCall {
  const uses = new UseTracker(scope);
  const { args, argNames = [] } = TAKES_LISTS.has(name)
    ? { args: (syntax.args ?? []).map((node) => resolveExpression(node, scope)), argNames: [] }
    : resolveArguments(syntax, scope);
  return { name, syntax, args, argNames, uses, scope };
}

function applyForm(site: FormCall): Expr {
  const aggregate = aggregateForm(site);
  if (aggregate) return aggregate;
  if (site.argNames.some((name) => name.startsWith("$")))
    throw unsupported(`IGNORE NULLS, HAVING or LIMIT in a call of ${site.name}`, {
      location: site.syntax.location,
    });
  const form = formNamed(site.name);
  if (form) checkPlainSyntax(site.syntax);
  return (form ?? callFunction)(site);
}

/** Undefined unless the call is in the reserved schema. */
export function resolveGoogleCall(syntax: FuncCall, scope: Scope): Expr | undefined {
  const name = googleName(syntax);
  if (name === undefined) return undefined;
  const form = syntaxFormNamed(name);
  if (!form) return applyForm(withArguments(name, syntax, scope));
  checkPlainSyntax(syntax);
  if (!syntax.args?.length) throw syntaxError(`${name.toUpperCase()} needs an argument`, syntax.location);
  return form(syntax.args, scope, syntax);
}

/** NULL in place of an error of the call itself. The errors of its arguments stand. */
function safely(result: Expr, { args, syntax, scope }: FormCall): Expr {
  function guarded(expr: Expr): Expr {
    if (args.includes(expr)) return expr;
    const inner = mapOperands(expr, guarded);
    if (inner.kind !== "Call") return inner;
    const { fn, type, typmod } = inner;
    if (fn.waits || fn.needsSession) throw unsupported(`SAFE with the function ${fn.name}`);
    return call(SAFELY[fn.volatility], [constant(text, fn.signature), ...inner.args], type, typmod);
  }
  // However PostgreSQL would spell the call itself, the catalog must keep it as it is.
  respell(scope, syntax, { FuncCall: syntax });
  return guarded(result);
}

const resolveSafe: SyntaxForm = ([node], scope, { location }) => {
  const syntax = fieldsOf(node, "FuncCall");
  const name = googleName(syntax);
  if (name === undefined || syntaxFormNamed(name) || syntax!.over)
    throw unsupported("SAFE with this function", { location });
  const site = withArguments(name, syntax!, scope);
  if (aggregateForm(site)) throw unsupported("SAFE with an aggregate function", { location });
  return safely(applyForm(site), site);
};
