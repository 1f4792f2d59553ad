// The logical rules, in the order in which they are tried on an operator.
import { pushFilterThroughBarrier } from "./logical/barriers.js";
import { decorrelateApply, decorrelateScalarAggregate } from "./logical/decorrelate.js";
import * as projects from "./logical/hoist-project.js";
import { hoistFilterSubquery, hoistValueSubquery } from "./logical/hoist-subquery.js";
import { inlineCte } from "./logical/inline-cte.js";
import { lowerAggregates, lowerWindowAggregates, shareAggregates } from "./logical/lower-aggregates.js";
import * as filters from "./logical/push-filter.js";
import { eliminateSort, pushLimitIntoJoin, pushLimitIntoUnionAll } from "./logical/push-limit.js";
import * as joins from "./logical/simplify-join.js";
import { RuleSet } from "./rule.js";

/** Moves filters down and projections up. */
export const NORMALIZING_RULES = new RuleSet([
  inlineCte,
  filters.eliminateFilter,
  filters.mergeFilters,
  filters.pushFilterThroughProject,
  joins.mirrorRightJoin,
  joins.simplifyOuterJoin,
  filters.pushFilterIntoJoin,
  filters.pushFilterIntoApply,
  filters.pushFilterThroughGrouping,
  pushFilterThroughBarrier,
  filters.pushFilterIntoUnionAll,
  projects.eliminateProject,
  projects.mergeProjects,
  projects.hoistProjectAboveFilter,
  projects.hoistProjectAboveJoin,
  projects.hoistProjectAboveApply,
  projects.hoistProjectAboveAggregate,
  projects.hoistProjectAboveSort,
  projects.hoistProjectAboveWindow,
  projects.hoistProjectAboveLimit,
  projects.hoistProjectAboveDistinct,
  projects.hoistProjectAboveLockRows,
  filters.pushJoinCondition,
  joins.simplifyUniqueJoin,
  joins.eliminateJoinWithOneRow,
  lowerAggregates,
  lowerWindowAggregates,
  shareAggregates,
  eliminateSort,
  pushLimitIntoJoin,
  pushLimitIntoUnionAll,
]);

/** Runs second, so that a subquery becomes a join only where it has come to rest: above a LIMIT, or below a join. */
export const DECORRELATING_RULES = new RuleSet([
  ...NORMALIZING_RULES.rules,
  hoistFilterSubquery,
  hoistValueSubquery,
  decorrelateApply,
  decorrelateScalarAggregate,
]);
