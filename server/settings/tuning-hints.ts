// PostgreSQL's settings that change only how fast it runs, never an answer. They are checked and kept, and have no effect.
import { booleanSetting, enumSetting, MAX_INTEGER, numberSetting, type Setting } from "./setting.js";

const description = "A tuning hint for PostgreSQL. It has no effect.";

const PLAN_KINDS = [
  "async_append",
  "bitmapscan",
  "distinct_reordering",
  "group_by_reordering",
  "partitionwise_aggregate",
  "partitionwise_join",
  "presorted_aggregate",
  "self_join_elimination",
  "gathermerge",
  "hashagg",
  "hashjoin",
  "incremental_sort",
  "indexonlyscan",
  "indexscan",
  "material",
  "memoize",
  "mergejoin",
  "nestloop",
  "parallel_append",
  "parallel_hash",
  "partition_pruning",
  "seqscan",
  "sort",
  "tidscan",
];
const SWITCHES = [
  ...PLAN_KINDS.map((kind) => `enable_${kind}`),
  "geqo",
  "jit",
  "jit_expressions",
  "jit_tuple_deforming",
  "parallel_leader_participation",
  "synchronize_seqscans",
  "vacuum_truncate",
];

const COSTS = {
  cpu_index_tuple_cost: 0.005,
  cpu_operator_cost: 0.0025,
  cpu_tuple_cost: 0.01,
  cursor_tuple_fraction: 0.1,
  hash_mem_multiplier: 2,
  jit_above_cost: 100000,
  jit_inline_above_cost: 500000,
  jit_optimize_above_cost: 500000,
  parallel_setup_cost: 1000,
  parallel_tuple_cost: 0.1,
  random_page_cost: 4,
  seq_page_cost: 1,
};

const COUNTS = {
  commit_delay: 0,
  commit_siblings: 5,
  default_statistics_target: 100,
  effective_io_concurrency: 16,
  from_collapse_limit: 8,
  geqo_effort: 5,
  geqo_generations: 0,
  geqo_pool_size: 0,
  geqo_threshold: 12,
  join_collapse_limit: 8,
  maintenance_io_concurrency: 16,
  max_locks_per_transaction: 64,
  max_parallel_maintenance_workers: 2,
  max_parallel_workers: 8,
  max_parallel_workers_per_gather: 2,
  tcp_keepalives_count: 0,
  vacuum_cost_limit: 200,
  vacuum_freeze_min_age: 50_000_000,
  vacuum_freeze_table_age: 150_000_000,
};

const SIZES = {
  effective_cache_size: "4GB",
  gin_pending_list_limit: "4MB",
  maintenance_work_mem: "64MB",
  min_parallel_index_scan_size: "512kB",
  min_parallel_table_scan_size: "8MB",
  temp_buffers: "8MB",
  work_mem: "4MB",
};

const range = [0, MAX_INTEGER] as const;

export const TUNING_HINTS: readonly Setting[] = [
  ...SWITCHES.map((name) => booleanSetting({ name, description, default: "on" })),
  ...Object.entries(COSTS).map(([name, value]) =>
    numberSetting({ name, description, default: String(value), range, type: "real" }),
  ),
  ...Object.entries(COUNTS).map(([name, value]) =>
    numberSetting({ name, description, default: String(value), range }),
  ),
  ...Object.entries(SIZES).map(([name, value]) =>
    numberSetting({ name, description, default: value, range, unit: "kB" }),
  ),
  numberSetting({ name: "deadlock_timeout", description, default: "1s", range, unit: "ms" }),
  ...["client_connection_check_interval", "tcp_user_timeout", "vacuum_cost_delay"].map((name) =>
    numberSetting({ name, description, default: "0", range, unit: "ms" }),
  ),
  ...["tcp_keepalives_idle", "tcp_keepalives_interval"].map((name) =>
    numberSetting({ name, description, default: "0", range, unit: "s" }),
  ),
  enumSetting({
    name: "constraint_exclusion",
    description,
    default: "partition",
    choices: ["partition", "on", "off"],
  }),
  enumSetting({ name: "default_toast_compression", description, default: "pglz", choices: ["pglz", "lz4"] }),
  enumSetting({
    name: "plan_cache_mode",
    description,
    default: "auto",
    choices: ["auto", "force_generic_plan", "force_custom_plan"],
  }),
  enumSetting({
    name: "synchronous_commit",
    description: "Commits are synced whatever this says.",
    default: "on",
    choices: ["local", "remote_write", "remote_apply", "on", "off"],
  }),
];
