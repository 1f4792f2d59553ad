// The scalar functions that are forms: conditionals, and those that come down to one that the planner knows.
import { unsupported } from "../../../sql/core/errors.js";
import { bool } from "../../../sql/types/boolean.js";
import { bytea } from "../../../sql/types/bytea.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { nameNode } from "../../parser/nodes.js";
import type { Expr } from "../../plan/expr.js";
import { choose, constant, sharing } from "../build.js";
import { applyOperator } from "../expressions/operators.js";
import { coerceArgument, settle } from "../typing/coerce.js";
import { unify } from "../typing/common-type.js";
import { compareExactly } from "./comparisons.js";
import { argumentsOf, invoke, noSignature, plainCall, respell, type Form, type FormCall } from "./forms.js";
import { typeNameOf, widened, withDefaultType } from "./types.js";

function unified({ name, scope }: FormCall, given: readonly Expr[]): Expr[] {
  const areUntyped = given.every(({ type }) => type === unknown);
  const areNull = areUntyped && given.every((value) => value.kind === "Constant" && value.value === null);
  return unify(
    areNull ? given.map((value) => withDefaultType(value, scope)) : given,
    name.toUpperCase(),
    scope,
  ).values;
}

const coalesce =
  (fewest: number, most: number): Form =>
  (site) => {
    const args = unified(site, argumentsOf(site, fewest, most));
    respell(site.scope, site.syntax, { CoalesceExpr: { args: site.syntax.args } });
    return { kind: "Coalesce", args, type: args[0].type, typmod: -1 };
  };

const conditional: Form = (site) => {
  const [test, ...results] = argumentsOf(site, 3);
  const [result, otherwise] = unified(site, results);
  return { ...choose(coerceArgument(test, bool, "IF", site.scope), result, otherwise), typmod: -1 };
};

const nullIf: Form = (site) => {
  const { scope, syntax } = site;
  const [given, other] = unified(site, argumentsOf(site, 2));
  return sharing(given, scope, (value) => {
    const isSame = compareExactly(applyOperator(["="], value, other, scope, syntax.location), scope);
    return choose(isSame, constant(value.type, null, value.typmod), value);
  });
};

const extreme: Form = (site) => invoke(site, `$${site.name}`, unified(site, argumentsOf(site, 1, Infinity)));

/** PostgreSQL's function of the name, for text. Key ranges are extracted from its `starts_with`. */
const ofTextOrBytes: Form = (site) => {
  const { name, args, syntax, scope } = site;
  if (args.some(({ type }) => type === bytea)) return invoke(site, name, args);
  respell(scope, syntax, plainCall(syntax, name));
  return invoke(site, name, args, "pg_catalog");
};

/** The option that may end the arguments comes second in the library's function, since any number of others follow. */
const jsonEdit =
  (option: string): Form =>
  (site) => {
    const { name, args, argNames, scope } = site;
    if (argNames.some((given) => given !== option) || args.length - argNames.length < 3)
      throw noSignature(site);
    const [json, ...edits] = args.slice(0, args.length - argNames.length);
    const setting = argNames.length > 0 ? args.at(-1)! : constant(bool, true);
    return invoke(site, `$${name}`, [json, setting, ...edits.map((edit) => settle(edit, scope))]);
  };

/** For a function of values of any type, which must all have one. */
const overValues: Form = (site) => {
  const { name, scope } = site;
  const typed = (arg: Expr): Expr => (name === "format" ? withDefaultType(arg, scope) : arg);
  const args = argumentsOf(site, 0, Infinity).map((arg, index) =>
    settle(widened(index === 0 ? arg : typed(arg), scope), scope),
  );
  return invoke(site, name, args);
};

function renamed(schema: string, name: string): Form {
  return (site) => {
    respell(site.scope, site.syntax, {
      FuncCall: { ...site.syntax, funcname: [schema, name].map(nameNode) },
    });
    return invoke(site, name, site.args, schema);
  };
}

const refused: Form = ({ name, syntax }) => {
  throw unsupported(`the function ${name.toUpperCase()}`, { location: syntax.location });
};

const MISSING_FUNCTIONS =
  `token tokenize_bool tokenize_fulltext tokenize_json tokenize_ngrams tokenize_number tokenize_substring
  tokenlist_concat search search_ngrams search_substring score score_ngrams snippet approx_cosine_distance
  approx_dot_product approx_euclidean_distance collate replace_fields get_internal_sequence_state`.split(
    /\s+/,
  );

export const functionForms: Readonly<Record<string, Form>> = {
  if: conditional,
  ifnull: coalesce(2, 2),
  coalesce: coalesce(1, Infinity),
  nullif: nullIf,
  greatest: extreme,
  least: extreme,
  starts_with: ofTextOrBytes,
  replace: ofTextOrBytes,
  abs: (site) =>
    invoke(
      site,
      "abs",
      argumentsOf(site, 1).map((arg) => widened(withDefaultType(arg, site.scope), site.scope)),
    ),
  new_uuid: renamed("pg_catalog", "gen_random_uuid"),
  get_next_sequence_value: renamed("pg_catalog", "nextval"),
  pending_commit_timestamp: renamed("spandrel", "pending_commit_timestamp"),
  /** It has no value, and so may stand for one of any type. */
  error: (site) => ({
    ...invoke(site, "$raise", [...argumentsOf(site, 1), constant(text, null)]),
    type: unknown,
  }),
  typeof: (site) => constant(text, typeNameOf(withDefaultType(argumentsOf(site, 1)[0], site.scope).type)),
  json_set: jsonEdit("create_if_missing"),
  json_array_append: jsonEdit("append_each_element"),
  json_array_insert: jsonEdit("insert_each_element"),
  ...Object.fromEntries(
    ["format", "to_json", "to_json_string", "json_array", "json_object"].map((name) => [name, overValues]),
  ),
  ...Object.fromEntries(MISSING_FUNCTIONS.map((name) => [name, refused])),
};
