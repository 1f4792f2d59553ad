// Plans are kept with their statement, and shared by every session that sends the same text.
//
// Invariant: a plan is used only if its names still resolve to the very same catalog objects, and the statistics
// of the tables that it reads are the ones that it was made from. A plan that saw uncommitted DDL serves that catalog alone.
import { servesViewer } from "../../exec/access/statements.js";
import { operatorsIn } from "../../exec/profile.js";
import { planQuery, type Program } from "../../exec/program.js";
import { resolveContextOf, type StatementContext } from "../../exec/session.js";
import { haveKeptRowsDrifted } from "../../planner/cost/kept-rows.js";
import type { Expr } from "../../planner/plan/expr.js";
import type { Plan } from "../../planner/plan/plan.js";
import type { Query } from "../../planner/plan/query.js";
import { expressionsOf, inputsOf, operandsOf } from "../../planner/plan/walk.js";
import { resolveStatement } from "../../planner/resolver/statement.js";
import type { Catalog } from "../../sql/catalog/catalog.js";
import type { IndexStatistics, Statistics } from "../../sql/catalog/statistics.js";
import type { SqlType } from "../../sql/core/type.js";
import type { Value } from "../../sql/core/value.js";
import type { Task } from "../../sql/tasks/task.js";

import type { ResultField } from "./result.js";
import type { Session } from "./session.js";
import type { DeclaredTypes, Description, Statement } from "./statement.js";

const MAX_PLANS_PER_STATEMENT = 16;
const MAX_PROGRAMS_PER_PLAN = 32;

export interface Compiled {
  readonly program: Program;
  /** Of the result's columns, as the program gives them. */
  readonly types: readonly SqlType[];
  /** Whether it surely writes and locks nothing, even through a function. */
  readonly onlyReads: boolean;
}

export const compiledFrom = (plan: CachedPlan, program: Program): Compiled => ({
  program,
  types: program.query.results?.slice(0, plan.fields!.length).map(({ column }) => column.type) ?? [],
  onlyReads: onlyReads(program.query),
});

/** The programs that were made from one state of the statistics. */
interface Programs {
  readonly statistics: readonly { readonly indexId: number; readonly seen: IndexStatistics | undefined }[];
  /** Undefined if one program serves all values of the parameters. */
  readonly sizeClassOf: ((parameters: readonly Value[]) => number) | undefined;
  readonly bySizeClass: Map<number, Compiled>;
}

export interface CachedPlan extends Description {
  readonly databaseOid: number;
  readonly searchPath: readonly number[];
  readonly disabledRules: string;
  readonly declared: DeclaredTypes;
  readonly sawUncommittedDdl: boolean;
  readonly resolved: Query;
  /** The latest version that it is known to be right for. */
  catalog: Catalog;
  programs: Programs | undefined;
}

function sameItems<Item>(left: readonly Item[] | null, right: readonly Item[] | null): boolean {
  if (left === right) return true;
  if (!left || !right || left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}

function isFor(plan: CachedPlan, session: Session, declared: DeclaredTypes): boolean {
  return (
    plan.databaseOid === session.databaseOid &&
    servesViewer(plan.resolved, session) &&
    plan.disabledRules === session.settings.current.disabledRules &&
    plan.sawUncommittedDdl === session.block.hasChangedCatalog &&
    (sameItems(plan.parameterTypes, declared) || sameItems(plan.declared, declared)) &&
    sameItems(plan.searchPath, session.searchPath())
  );
}

/** A read in the past has an old catalog, but policies go by who is in which role today. */
function hasCurrentRoles({ resolved: { viewer } }: CachedPlan, session: Session): boolean {
  return !viewer || viewer.authority.catalog === session.authority.catalog;
}

function usesSameObjects(plan: CachedPlan, resolved: Query, catalog: Catalog): boolean {
  const isUnchanged = (oid: number): boolean => plan.catalog.get(oid) === catalog.get(oid);
  return (
    resolved.viewer === undefined &&
    sameItems(plan.resolved.fileVersions ?? null, resolved.fileVersions ?? null) &&
    sameItems(plan.resolved.dependencies, resolved.dependencies) &&
    resolved.dependencies.every(isUnchanged) &&
    [...(plan.programs?.bySizeClass.values() ?? [])].every(({ program }) =>
      program.query.dependencies.every(isUnchanged),
    )
  );
}

function resultFields(query: Query): ResultField[] | undefined {
  return query.results?.map(({ name, column, typmod, origin }) => ({
    name,
    type: column.type,
    typmod,
    origin,
  }));
}

/** The statement as the session's catalog and search path have it now. It is not yet optimized, unless it has run. */
export function resolveCached(session: Session, statement: Statement, declared: DeclaredTypes): CachedPlan {
  const { catalog } = session;
  let known: CachedPlan | undefined;
  for (const plan of statement.plans) {
    if (!isFor(plan, session, declared)) continue;
    if (plan.catalog === catalog && hasCurrentRoles(plan, session) && !plan.resolved.fileVersions)
      return plan;
    known = plan;
  }
  // Resolving again is the one sure way to learn whether a new object now hides an old one.
  const context = resolveContextOf({ session, environment: session.environment() });
  const resolved = resolveStatement(statement.parsed.node, context, declared);
  if (known && usesSameObjects(known, resolved, catalog)) {
    known.catalog = catalog;
    const programs = [...(known.programs?.bySizeClass.values() ?? [])];
    if (programs.some(({ program }) => haveKeptRowsDrifted(program.query, context.environment)))
      known.programs = undefined;
    return known;
  }
  const plan: CachedPlan = {
    databaseOid: session.databaseOid,
    searchPath: session.searchPath(),
    disabledRules: session.settings.current.disabledRules,
    declared,
    sawUncommittedDdl: session.block.hasChangedCatalog,
    resolved: statement.amend?.(resolved) ?? resolved,
    parameterTypes: resolved.parameterTypes,
    fields: resultFields(resolved),
    catalog,
    programs: undefined,
  };
  statement.plans = [plan, ...statement.plans.filter((other) => other !== known)].slice(
    0,
    MAX_PLANS_PER_STATEMENT,
  );
  return plan;
}

function currentPrograms({ programs }: CachedPlan, statistics: Statistics): Programs | undefined {
  if (!programs) return undefined;
  for (const { indexId, seen } of programs.statistics)
    if (statistics.ofIndex(indexId) !== seen) return undefined;
  return programs;
}

/** Call `Engine.refreshStatistics` first. */
export function currentProgram(
  plan: CachedPlan,
  statistics: Statistics,
  parameters: readonly Value[],
): Compiled | undefined {
  const programs = currentPrograms(plan, statistics);
  return programs?.bySizeClass.get(programs.sizeClassOf?.(parameters) ?? 0);
}

function callsVolatileFunction(plan: Plan): boolean {
  const isVolatile = (expr: Expr): boolean =>
    (expr.kind === "Call" && expr.fn.volatility === "volatile") ||
    (expr.kind === "Subquery" && callsVolatileFunction(expr.plan)) ||
    operandsOf(expr).some(isVolatile);
  return (
    (plan.kind === "FunctionScan" && plan.calls.some(({ fn }) => fn.volatility === "volatile")) ||
    expressionsOf(plan).some(isVolatile) ||
    inputsOf(plan).some(callsVolatileFunction)
  );
}

export const onlyReads = ({ writtenTables, plan }: Query): boolean =>
  writtenTables.length === 0 && !callsVolatileFunction(plan);

/** A table that is only written, as by most INSERTs, may grow without a new plan. */
function noProgramsYet({ session }: StatementContext, { query }: Program): Programs {
  const { catalog, engine } = session;
  const indexIds = new Set<number>();
  for (const operator of operatorsIn(query.plan))
    if (operator.kind === "Scan") indexIds.add(catalog.expect("table", operator.table).layout.id);
  return {
    statistics: [...indexIds].map((indexId) => ({ indexId, seen: engine.statistics.ofIndex(indexId) })),
    sizeClassOf: query.sizeClassOf,
    bySizeClass: new Map(),
  };
}

export function* compile(
  plan: CachedPlan,
  context: StatementContext,
  parameters: readonly Value[],
): Task<Compiled> {
  const program = yield* planQuery(plan.resolved, context, parameters);
  const compiled = compiledFrom(plan, program);
  const programs = (plan.programs =
    currentPrograms(plan, context.session.engine.statistics) ?? noProgramsYet(context, program));
  if (programs.bySizeClass.size >= MAX_PROGRAMS_PER_PLAN) programs.bySizeClass.clear();
  programs.bySizeClass.set(programs.sizeClassOf?.(parameters) ?? 0, compiled);
  return compiled;
}
