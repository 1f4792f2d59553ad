// Whether, and how, values of one type become another's.
import type { CastDefinition } from "../../../sql/catalog/definitions.js";
import { findCast, type CastContext } from "../../../sql/core/cast.js";
import type { ScalarFunction } from "../../../sql/core/function.js";
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { protoCast } from "../../../sql/protobuf/functions.js";
import { any, unknown } from "../../../sql/types/pseudo.js";
import { record } from "../../../sql/types/record.js";
import { castThroughText } from "../../../sql/types/through-text.js";
import { isAnonymousRecord, isRowType } from "./kinds.js";

export type Pathway =
  | { readonly kind: "relabel" | "elements" | "fields" }
  /** The target is `record`, which any row already is. */
  | { readonly kind: "keep" }
  | { readonly kind: "call"; readonly fn: ScalarFunction }
  | { readonly kind: "user"; readonly cast: CastDefinition };

/** Those from CREATE CAST. */
export type UserCasts = readonly CastDefinition[];

const STRENGTH: Readonly<Record<CastContext, number>> = { implicit: 0, assignment: 1, explicit: 2 };

export function findPathway(
  source: SqlType,
  target: SqlType,
  context: CastContext,
  casts: UserCasts = [],
): Pathway | undefined {
  const from = baseType(source);
  const to = baseType(target);
  if (from === to) return { kind: "relabel" };

  const cast = findCast(from, to) ?? protoCast(from, to);
  if (cast) {
    if (STRENGTH[cast.context] > STRENGTH[context]) return undefined;
    return cast.fn ? { kind: "call", fn: cast.fn } : { kind: "relabel" };
  }
  const own = casts.find((each) => each.source === from.oid && each.target === to.oid);
  if (own) return STRENGTH[own.context] > STRENGTH[context] ? undefined : { kind: "user", cast: own };
  // An oidvector has elements, but is not the array type of them.
  if (from.element && to.element && (context === "explicit" || to.name.startsWith("_"))) {
    const elements = findPathway(from.element, to.element, context, casts);
    if (elements) return elements.kind === "keep" ? elements : { kind: "elements" };
  }
  if (to === record && isRowType(from)) return { kind: "keep" };
  if (isRowType(from) && to.fields) {
    // A catalog change gives a composite a new SqlType under its old OID.
    if (isAnonymousRecord(from) || isAnonymousRecord(to) || from.oid === to.oid) return { kind: "fields" };
  } else if (from.oid === to.oid && !from.element) return { kind: "relabel" };

  const throughText =
    (to.category === "S" && context !== "implicit") || (from.category === "S" && context === "explicit");
  return throughText ? { kind: "call", fn: castThroughText(from, to) } : undefined;
}

export function canCoerce(from: SqlType, to: SqlType, casts?: UserCasts): boolean {
  return (
    from === to || from === unknown || to === any || findPathway(from, to, "implicit", casts) !== undefined
  );
}
