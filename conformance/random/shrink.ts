// Makes a failing trial smaller for as long as it fails in the same way.
import { SetupError } from "./engines.js";
import { fragmentsIn, list, render, replaced, type Fragment, type Sql } from "./fragment.js";
import { TestBed, type Arrangement, type Comparison } from "./test-bed.js";
import type { Trial } from "./trial.js";

export interface Finding {
  readonly setup: readonly Sql[];
  readonly trial: Trial;
  readonly comparison: Comparison;
}

/** A large database is slow to query, and slower to load. */
const ATTEMPTS = { small: { query: 1500, setup: 250 }, large: { query: 120, setup: 0 } };

function simplerThan(fragment: Fragment): Sql[] {
  const within = [...fragmentsIn(fragment)].filter(
    (inner) => inner !== fragment && fragment.role && inner.role === fragment.role,
  );
  const length = render(fragment).length;
  return [...(fragment.fallback === undefined ? [] : [fragment.fallback]), ...within].filter(
    (each) => render(each).length < length,
  );
}

/** Tries the outermost fragments first, and goes round again after any round that found something. */
export async function shrinkTree(
  tree: Sql,
  stillFails: (smaller: Sql) => Promise<boolean>,
  attempts: number,
): Promise<Sql> {
  for (let before: Sql | undefined; before !== tree;) {
    before = tree;
    for (let at = 0, fragments = [...fragmentsIn(tree)]; at < fragments.length; at++) {
      for (const simpler of simplerThan(fragments[at])) {
        if (attempts-- <= 0) return tree;
        const smaller = replaced(tree, new Map([[fragments[at], simpler]]));
        if (!(await stillFails(smaller))) continue;
        tree = smaller;
        fragments = [...fragmentsIn(tree)];
        at--;
        break;
      }
    }
  }
  return tree;
}

const partsOf = (tree: Sql): readonly Sql[] => (tree as Fragment).parts;

async function sameFailure(
  bed: TestBed,
  trial: Trial,
  { against, reason }: Comparison,
): Promise<Comparison | undefined> {
  const comparisons = await bed.compare(trial);
  return comparisons.find(
    (each) => each.outcome === "failed" && each.against === against && each.reason === reason,
  );
}

/** On the test bed where it failed. */
export async function shrinkQuery(
  bed: TestBed,
  { isLarge }: Arrangement,
  finding: Finding,
): Promise<Finding> {
  async function tryOut(changes: Partial<Trial>): Promise<boolean> {
    const trial = { ...finding.trial, ...changes };
    const comparison = await sameFailure(bed, trial, finding.comparison);
    if (comparison) finding = { ...finding, trial, comparison };
    return comparison !== undefined;
  }
  for (const changes of [{ crash: undefined }, { usesParameters: false }, { disabledRules: [] }])
    await tryOut(changes);
  const { write, select } = finding.trial;
  const { query: attempts } = ATTEMPTS[isLarge ? "large" : "small"];
  await shrinkTree(
    list([write, select]),
    (smaller) => tryOut({ write: partsOf(smaller)[0], select: partsOf(smaller)[1] }),
    attempts,
  );
  for (const rule of finding.trial.disabledRules)
    await tryOut({ disabledRules: finding.trial.disabledRules.filter((other) => other !== rule) });
  return finding;
}

/** Each attempt loads the database anew. */
export async function shrinkSetup(whole: Arrangement, finding: Finding): Promise<Finding> {
  const arrangement = finding.comparison.against === "PostgreSQL" ? whole : { ...whole, oracle: undefined };
  async function tryOut(setup: readonly Sql[]): Promise<boolean> {
    try {
      const comparison = await TestBed.with(arrangement, setup, (bed) =>
        sameFailure(bed, finding.trial, finding.comparison),
      );
      if (comparison) finding = { ...finding, setup, comparison };
      return comparison !== undefined;
    } catch (error) {
      if (error instanceof SetupError) return false;
      throw error;
    }
  }
  await tryOut(withoutUnusedTables(finding));
  await shrinkTree(
    list(finding.setup),
    (smaller) => tryOut(partsOf(smaller)),
    ATTEMPTS[arrangement.isLarge ? "large" : "small"].setup,
  );
  return finding;
}

const tablesIn = (text: string): string[] => text.match(/\bt\d+/g) ?? [];

/** A table that others are interleaved in keeps its definition and its splits. */
function withoutUnusedTables({ setup, trial }: Finding): Sql[] {
  const read = new Set(tablesIn(render(list([trial.write, trial.select], " "))));
  const needed = new Set(read);
  const kept = setup.toReversed().filter((statement) => {
    const text = render(statement);
    const [subject, ...others] = tablesIn(text);
    if (subject !== undefined && !(/^(CREATE TABLE|SELECT)/.test(text) ? needed : read).has(subject))
      return false;
    for (const table of others) needed.add(table);
    return true;
  });
  return kept.reverse();
}
