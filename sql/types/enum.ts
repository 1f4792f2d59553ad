// What every enum's type has, however its labels are read. A value is its label's rank.
import type { Environment } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import type { TypeDeclaration } from "../core/type.js";
import { integerOrdering } from "../data/key.js";
import { decodeUtf8 } from "./characters.js";

export type Labels = readonly (readonly [label: string, rank: number])[];

/** `rankOf` gives undefined for text that is no value. A rank is shown as its first label, or without one as digits. */
export function enumDeclaration(
  identity: Pick<TypeDeclaration<number>, "oid" | "arrayOid" | "name" | "textIo">,
  labels: Labels,
  rankOf: (text: string, environment?: Environment) => number | undefined,
): TypeDeclaration<number> {
  const labelsByRank = new Map(labels.toReversed().map(([label, rank]) => [rank, label]));
  const format = (rank: number): string => labelsByRank.get(rank) ?? String(rank);
  function parse(text: string, environment?: Environment): number {
    const rank = rankOf(text, environment);
    if (rank !== undefined) return rank;
    throw new SqlError(
      SqlState.invalidTextRepresentation,
      `invalid input value for enum ${identity.name}: "${text}"`,
    );
  }
  return {
    ...identity,
    category: "E",
    length: 4,
    representation: "integer",
    ordering: integerOrdering,
    parse,
    format,
    receive: (bytes) => parse(decodeUtf8(bytes)),
    send: (rank) => Buffer.from(format(rank)),
  };
}
