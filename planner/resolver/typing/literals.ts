// Literals: numbers get a type from their spelling, and strings from their use.
import type { A_Const } from "@pgsql/types";
import { isDeepStrictEqual } from "node:util";
import { holderOf } from "../../../sql/catalog/cross-references.js";
import { DEFAULT_ENVIRONMENT, type Environment } from "../../../sql/core/environment.js";
import { SqlError, unsupported } from "../../../sql/core/errors.js";
import type { Typed } from "../../../sql/core/type.js";
import { canonicalInteger, type Value } from "../../../sql/core/value.js";
import { interval, parseInterval } from "../../../sql/datetime/types.js";
import { bool } from "../../../sql/types/boolean.js";
import { int4, int8 } from "../../../sql/types/integer.js";
import { builtInTypeNamed } from "../../../sql/types/lookup.js";
import { numeric } from "../../../sql/types/numeric.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { text } from "../../../sql/types/text.js";
import { castThroughText } from "../../../sql/types/through-text.js";
import type { Constant, Expr } from "../../plan/expr.js";
import { call, constant } from "../build.js";
import { locating } from "../errors.js";
import { readTimestampLiteral } from "../googlesql/literals.js";
import type { Scope } from "../scope.js";

const INTEGER = /^(-?)(\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i;
/** Longer than any int8, even in binary with leading zeros to spare. */
const MAX_INTEGER_LENGTH = 100;

export function resolveLiteral(literal: A_Const, { context }: Scope): Constant {
  if (literal.ival) return constant(int4, literal.ival.ival ?? 0);
  if (literal.sval) return constant(unknown, literal.sval.sval ?? "");
  if (literal.boolval) return constant(bool, literal.boolval.boolval ?? false);
  if (literal.isnull) return constant(unknown, null);
  return locating(literal.location, () => {
    if (literal.fval) return numberLiteral(literal.fval.fval!.replaceAll("_", ""), context.environment);
    const bit = builtInTypeNamed("bit");
    if (!bit) throw unsupported("a bit string literal");
    return constant(bit, bit.parse(literal.bsval!.bsval!, context.environment));
  });
}

function numberLiteral(spelling: string, environment: Environment): Constant {
  const [, sign, digits] = (spelling.length <= MAX_INTEGER_LENGTH && INTEGER.exec(spelling)) || [];
  if (digits) {
    const value = sign ? -BigInt(digits) : BigInt(digits);
    if (BigInt.asIntN(32, value) === value) return constant(int4, Number(value));
    if (BigInt.asIntN(64, value) === value) return constant(int8, canonicalInteger(value));
  }
  return constant(numeric, numeric.parse(spelling, environment));
}

/** Differs from the default in every setting that input functions read, and in the time. */
const CONTRASTING_ENVIRONMENT: Environment = {
  settings: {
    ...DEFAULT_ENVIRONMENT.settings,
    timeZone: "<+0545>-05:45",
    dateStyle: "ISO, DMY",
    intervalStyle: "sql_standard",
  },
  transactionStart: 987_654_321_098_765,
  statementStart: 987_654_321_098_765,
};

/** A plan outlives the settings and the moment of its making, so a literal that depends on them is read at each run. */
export function readLiteral(literal: Constant, target: Typed, scope: Scope): Expr {
  const { type } = target;
  const spelling = literal.value as string | null;
  if (spelling === null) return constant(type, null);
  const instant = readTimestampLiteral(literal, type);
  if (instant) return instant;
  const { environment } = scope.context;
  const atRunTime = (): Expr => call(castThroughText(text, type), [constant(text, spelling)], type);
  if (type.textIo === "needsSession" && !environment.session) return atRunTime();

  const value = locating(
    () => scope.state.locationOf(literal),
    () => parse(spelling, target, environment),
  );
  if (type.textIo === "stable" && !meansAlways(target, spelling, value)) return atRunTime();
  // It names a catalog object, as a regclass does.
  const named =
    type.textIo === "needsSession" && typeof value === "number" && holderOf(scope.context.catalog, value);
  if (named) scope.state.dependencies.add(named.oid);
  return constant(type, value);
}

/** An interval's modifier also says what a bare number counts, as in INTERVAL '90' DAY. */
function parse(spelling: string, { type, typmod }: Typed, environment: Environment): Value {
  return type === interval ? parseInterval(spelling, environment, typmod) : type.parse(spelling, environment);
}

function meansAlways(target: Typed, spelling: string, value: Value): boolean {
  try {
    return [DEFAULT_ENVIRONMENT, CONTRASTING_ENVIRONMENT].every((other) =>
      isDeepStrictEqual(parse(spelling, target, other), value),
    );
  } catch (error) {
    if (error instanceof SqlError) return false;
    throw error;
  }
}
