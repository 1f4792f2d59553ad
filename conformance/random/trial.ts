// A query with the conditions that it runs under, and its text for each engine.
import { RULE_NAMES } from "../../planner/rules/rule-names.js";
import type { Random } from "../simulation/random.js";
import { render, type Fragment } from "./fragment.js";
import type { Crash } from "./miniature-server.js";
import type { RandomQuery } from "./queries/generate.js";

export interface Trial extends RandomQuery {
  readonly disabledRules: readonly string[];
  readonly usesParameters: boolean;
  readonly crash?: Crash;
}

/** Without these, a query that is linear in the size of large tables may be quadratic. */
const NEEDED_FOR_SIZE =
  /^(Decorrelate|Hoist|PushFilter|PushJoin|MergeFilters|ExtractRanges|HashRepeatedReads|MirrorRightJoin)/;

export const optionalRules = (isLarge: boolean): readonly string[] =>
  RULE_NAMES.filter((name) => !isLarge || !NEEDED_FOR_SIZE.test(name));

export function randomTrial(random: Random, query: RandomQuery, isLarge: boolean): Trial {
  const share = random.pick([0, 0, 0, 0, 0.05, 0.2, 0.5]);
  const disabledRules = optionalRules(isLarge).filter(() => random.chance(share));
  const usesParameters = query.dialect === "postgresql" && random.chance(0.1);
  // A transaction that has written does not outlive its node.
  const crashes = query.write === "" && random.chance(0.03);
  const crash = crashes ? { node: random.int(1, 2), reply: random.int(0, 3) } : undefined;
  return { ...query, disabledRules, usesParameters, crash };
}

export interface TrialText {
  /** Empty if there is none. */
  readonly write: string;
  readonly select: string;
}

export function portableText({ write, select }: Trial): TrialText {
  return { write: render(write, { isPortable: true }), select: render(select, { isPortable: true }) };
}

export function spandrelText({ write, select, usesParameters }: Trial): TrialText {
  const parameters: Fragment[] = [];
  function substitute(fragment: Fragment): string | undefined {
    if (!usesParameters || !fragment.parameterType) return undefined;
    return `$${parameters.indexOf(fragment) + 1 || parameters.push(fragment)}`;
  }
  const text = render(select, { substitute });
  if (parameters.length === 0) return { write: render(write), select: text };
  const types = parameters.map(({ parameterType }) => parameterType).join(", ");
  const values = parameters.map((literal) => render(literal)).join(", ");
  return {
    write: render(write),
    select: `DEALLOCATE ALL; PREPARE q (${types}) AS ${text}; EXECUTE q (${values})`,
  };
}
