// Choosing among the functions or operators of one name, by the rules of PostgreSQL's "Type Conversion" chapter.
import { baseType, type SqlType } from "../../../sql/core/type.js";
import { unknown } from "../../../sql/types/pseudo.js";
import { canCoerce, type UserCasts } from "./pathways.js";
import { bindPolymorphic, isPolymorphic } from "./polymorphic.js";

export interface Candidate {
  /** What it takes for each of the call's arguments, in the call's order. */
  readonly types: readonly SqlType[];
}

export const areSameTypes = (some: readonly SqlType[], others: readonly SqlType[]): boolean =>
  some.length === others.length && some.every((type, index) => type === others[index]);

export function exactMatch<C extends Candidate>(
  candidates: readonly C[],
  actual: readonly SqlType[],
): C | undefined {
  return candidates.find(({ types }) => areSameTypes(types, actual));
}

function accepts({ types }: Candidate, actual: readonly SqlType[], casts?: UserCasts): boolean {
  const castable = types.every((type, index) => isPolymorphic(type) || canCoerce(actual[index], type, casts));
  return castable && bindPolymorphic(types, actual) !== undefined;
}

/** None if no candidate fits, and several if the call is ambiguous. */
export function bestMatches<C extends Candidate>(
  candidates: readonly C[],
  argTypes: readonly SqlType[],
  casts?: UserCasts,
): readonly C[] {
  let remaining: readonly C[] = candidates.filter((candidate) => accepts(candidate, argTypes, casts));
  const actual = argTypes.map(baseType);
  for (const narrow of [mostExact, mostPreferred, byCategoryOfUnknowns, assumingOneType]) {
    if (remaining.length <= 1) break;
    remaining = narrow(remaining, actual);
  }
  return remaining;
}

function withMost<C extends Candidate>(
  candidates: readonly C[],
  counts: (type: SqlType, index: number) => boolean,
): C[] {
  const scores = candidates.map(({ types }) => types.filter(counts).length);
  const best = Math.max(...scores);
  return candidates.filter((_, index) => scores[index] === best);
}

function mostExact<C extends Candidate>(candidates: readonly C[], actual: readonly SqlType[]): readonly C[] {
  return withMost(candidates, (type, index) => actual[index] !== unknown && type.oid === actual[index].oid);
}

function mostPreferred<C extends Candidate>(
  candidates: readonly C[],
  actual: readonly SqlType[],
): readonly C[] {
  return withMost(candidates, (type, index) => {
    const given = actual[index];
    return (
      given !== unknown && (type === given || (type.preferred === true && type.category === given.category))
    );
  });
}

/** An untyped literal is taken for a string if any candidate allows that, or else for the one category on offer. */
function byCategoryOfUnknowns<C extends Candidate>(
  candidates: readonly C[],
  actual: readonly SqlType[],
): readonly C[] {
  let kept = candidates;
  for (const [index, given] of actual.entries()) {
    if (given !== unknown) continue;
    const offered = candidates.map(({ types }) => types[index]);
    const category = offered.some((type) => type.category === "S") ? "S" : offered[0].category;
    if (category !== "S" && offered.some((type) => type.category !== category)) return candidates;
    const preferred = offered.some((type) => type.category === category && type.preferred);
    kept = kept.filter(
      ({ types }) => types[index].category === category && (!preferred || types[index].preferred),
    );
  }
  return kept.length > 0 ? kept : candidates;
}

/** If all the typed arguments have one type, the untyped ones are taken to have it too. */
function assumingOneType<C extends Candidate>(
  candidates: readonly C[],
  actual: readonly SqlType[],
): readonly C[] {
  const known = new Set(actual);
  if (!known.delete(unknown) || known.size !== 1) return candidates;
  const [type] = known;
  const assumed = actual.map(() => type);
  const kept = candidates.filter((candidate) => accepts(candidate, assumed));
  return kept.length === 1 ? kept : candidates;
}
