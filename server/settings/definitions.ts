// Every setting. One either has its effect, is limited to the values that describe what we do, or is a tuning hint.
import type { IsolationLevel } from "../../exec/engine.js";
import { DIALECTS } from "../../planner/parser/dialects.js";
import { DEFAULT_TEMPORARY_GIGABYTES } from "../../exec/spill/workspace.js";
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { timestamptz } from "../../sql/datetime/types.js";
import { canonicalZoneName } from "../../sql/datetime/zones.js";
import { truncateName } from "../../sql/types/text.js";
import { MAX_CONNECTIONS } from "../limits.js";
import type { Session } from "../session/session.js";
import {
  booleanSetting,
  enumSetting,
  fixedSetting,
  MAX_INTEGER,
  numberSetting,
  stringSetting,
  supportingOnly,
  type Setting,
} from "./setting.js";
import { OPERATIONS } from "./operations.js";
import { normalizeDateStyle, parseSearchPath, parseStaleness } from "./syntax.js";
import { TUNING_HINTS } from "./tuning-hints.js";

const ISOLATION_LEVELS = ["serializable", "repeatable read", "read committed", "read uncommitted"];
/** From the least important up. */
export const MESSAGE_LEVELS = [
  "debug5",
  "debug4",
  "debug3",
  "debug2",
  "debug1",
  "debug",
  "log",
  "notice",
  "warning",
  "error",
];

/** SQL's fourth level is as in PostgreSQL: another name for READ COMMITTED. */
export type DeclaredIsolation = IsolationLevel | "read uncommitted";

const onOff = (value: boolean): string => (value ? "on" : "off");
const valueDefaults = DEFAULT_ENVIRONMENT.settings;

const timeout = (name: string, description: string): Setting =>
  numberSetting({ name, description, default: "0", unit: "ms", range: [0, MAX_INTEGER] });

function formatTimestamp(session: Session, timestamp: number | undefined): string {
  return timestamp === undefined ? "" : timestamptz.format(timestamp, session.environment());
}

const VALUES: readonly Setting[] = [
  stringSetting({
    name: "TimeZone",
    description: "The time zone in which times are read and shown.",
    default: valueDefaults.timeZone,
    reported: true,
    normalize: canonicalZoneName,
  }),
  stringSetting({
    name: "DateStyle",
    description: "How dates are shown, and the order of day and month in ambiguous input.",
    default: valueDefaults.dateStyle,
    reported: true,
    list: "words",
    normalize: normalizeDateStyle,
  }),
  enumSetting({
    name: "IntervalStyle",
    description: "How intervals are shown.",
    default: valueDefaults.intervalStyle,
    reported: true,
    choices: ["postgres", "postgres_verbose", "sql_standard", "iso_8601"],
  }),
  numberSetting({
    name: "extra_float_digits",
    description: "Above 0, floats are shown exactly; otherwise with that many fewer digits.",
    default: String(valueDefaults.extraFloatDigits),
    range: [-15, 3],
  }),
  enumSetting({
    name: "bytea_output",
    description: "How bytea is shown.",
    default: valueDefaults.byteaOutput,
    choices: ["escape", "hex"],
  }),
];

const CONNECTION: readonly Setting[] = [
  stringSetting({
    name: "application_name",
    description: "Names the client in pg_stat_activity.",
    default: "",
    reported: true,
    normalize: truncateName,
  }),
  supportingOnly(
    stringSetting({
      name: "client_encoding",
      description: "The client's character set.",
      default: "UTF8",
      reported: true,
      normalize: (value) => (/^'?(utf-?8|unicode)'?$/i.test(value) ? "UTF8" : value.toUpperCase()),
    }),
    ["UTF8", "SQL_ASCII"],
  ),
  enumSetting({
    name: "client_min_messages",
    description: "The least important kind of notice that the client is sent.",
    default: "notice",
    choices: MESSAGE_LEVELS,
  }),
  stringSetting({
    name: "search_path",
    description: "The schemas in which unqualified names are looked up.",
    default: '"$user", public',
    reported: true,
    list: "identifiers",
    normalize(value) {
      parseSearchPath(value);
      return value;
    },
  }),
  stringSetting({
    name: "spandrel.disabled_rules",
    description: "The rewrite rules that the planner leaves out, by name.",
    default: "",
    list: "words",
  }),
  booleanSetting({
    name: "check_function_bodies",
    description: "Whether CREATE FUNCTION checks the body.",
    default: "on",
  }),
  stringSetting({
    name: "session_authorization",
    description: "The session's user.",
    default: "",
    reported: true,
    read: ({ identity }) => identity.nameOf(identity.sessionUser),
    write: ({ identity }, value, local) => identity.setSessionUser(value, local),
  }),
  stringSetting({
    name: "role",
    description: "The role that the session acts as.",
    default: "none",
    read: ({ identity, settings }) =>
      settings.current.role ? identity.nameOf(settings.current.role) : "none",
    write: ({ identity }, value, local) => identity.setRole(value, local),
  }),
  numberSetting({
    name: "temp_file_limit",
    description: "How much disk a session's temporary files may take at once. -1 lifts the limit.",
    default: `${DEFAULT_TEMPORARY_GIGABYTES}GB`,
    unit: "kB",
    range: [-1, MAX_INTEGER],
    needsSuperuser: true,
  }),
  timeout("statement_timeout", "Cancels a statement that runs longer. 0 turns it off."),
  timeout("lock_timeout", "Cancels a statement that waits longer for a lock. 0 turns it off."),
  timeout("transaction_timeout", "Ends a session whose transaction lasts longer. 0 turns it off."),
  timeout(
    "idle_in_transaction_session_timeout",
    "Ends a session idle that long in a transaction. 0 turns it off.",
  ),
  timeout("idle_session_timeout", "Ends a session idle that long outside a transaction. 0 turns it off."),
];

const TRANSACTIONS: readonly Setting[] = [
  enumSetting({
    name: "default_transaction_isolation",
    description: "The isolation level of each new transaction.",
    default: "serializable",
    choices: ISOLATION_LEVELS,
  }),
  booleanSetting({
    name: "default_transaction_read_only",
    description: "Whether each new transaction is read-only.",
    default: "off",
    reported: true,
  }),
  booleanSetting({
    name: "default_transaction_deferrable",
    description: "Read-only transactions never abort, so there is nothing to defer.",
    default: "off",
  }),
  enumSetting({
    name: "transaction_isolation",
    description: "The current transaction's isolation level.",
    default: "serializable",
    choices: ISOLATION_LEVELS,
    read: ({ block }) => block.modes.isolation,
    write: ({ block }, value) => block.setModes({ isolation: value as DeclaredIsolation }),
  }),
  booleanSetting({
    name: "transaction_read_only",
    description: "Whether the current transaction is read-only.",
    default: "off",
    read: (session) => onOff(session.readOnly),
    write: ({ block }, value) => block.setModes({ readOnly: value === "on" }),
  }),
  booleanSetting({
    name: "transaction_deferrable",
    description: "Read-only transactions never abort, so there is nothing to defer.",
    default: "off",
    read: ({ block }) => onOff(block.modes.deferrable),
    write: ({ block }, value) => block.setModes({ deferrable: value === "on" }),
  }),
  enumSetting({
    name: "spandrel.read_lock_mode",
    description: "Whether serializable transactions validate their reads at commit, or lock what they read.",
    default: "optimistic",
    choices: ["optimistic", "pessimistic"],
  }),
  enumSetting({
    name: "spandrel.autocommit_dml_mode",
    description: "Whether an UPDATE or DELETE outside a transaction block commits a range of keys at a time.",
    default: "transactional",
    choices: ["transactional", "partitioned_non_atomic"],
  }),
  stringSetting({
    name: "spandrel.read_staleness",
    description: "How far in the past transactions read. All but STRONG make them read-only.",
    default: "STRONG",
    normalize: (value) => (parseStaleness(value).kind === "strong" ? "STRONG" : value.trim().toUpperCase()),
  }),
  numberSetting({
    name: "spandrel.version_retention",
    description: "How long old versions of rows stay readable. Set when the server starts.",
    default: "1h",
    unit: "ms",
    range: [0, 7 * 86_400_000],
    onlyAtStart: true,
  }),
  fixedSetting({
    name: "spandrel.commit_timestamp",
    description: "When the session's latest transaction that wrote committed.",
    default: "",
    read: (session) => formatTimestamp(session, session.block.lastCommitTimestamp),
  }),
  fixedSetting({
    name: "spandrel.read_timestamp",
    description: "The time as of which the session's current or latest transaction read.",
    default: "",
    read: (session) => formatTimestamp(session, session.block.readTimestamp),
  }),
];

const fixed = (name: string, value: string, description: string, reported = false): Setting =>
  fixedSetting({ name, description, default: value, reported });

const FIXED: readonly Setting[] = [
  fixed("server_version", "18.0", "The PostgreSQL version whose behaviour the server follows.", true),
  fixed("server_version_num", "180000", "server_version as a number."),
  fixed("server_encoding", "UTF8", "The character set of stored text.", true),
  fixed("integer_datetimes", "on", "Times are whole microseconds.", true),
  fixed("in_hot_standby", "off", "The server is never a standby.", true),
  {
    ...fixed("is_superuser", "on", "Whether the current user is a superuser.", true),
    read: ({ authority }) => (authority.superuser ? "on" : "off"),
  },
  fixed("wal_level", "minimal", "There is no physical or logical replication."),
  fixed("shared_preload_libraries", "", "No library is loaded."),
  fixed("autovacuum", "on", "Storage tidies itself."),
  fixed("block_size", "8192", "The unit of pg_class.relpages."),
  fixed("max_connections", String(MAX_CONNECTIONS), "How many clients can be connected at once."),
  fixed("max_identifier_length", "63", "Longer names are cut to this many bytes."),
  fixed("max_index_keys", "32", "How many columns an index can have."),
  fixed("max_prepared_transactions", "0", "PREPARE TRANSACTION is not supported."),
  fixed("fsync", "on", "Commits are always synced."),
  fixed("ssl", "off", "Whether clients can connect with TLS."),
  fixed("listen_addresses", "127.0.0.1", "The address that the server listens on."),
];

const onlyBoolean = (name: string, value: string, description: string, reported = false): Setting =>
  supportingOnly(booleanSetting({ name, description, default: value, reported }));

const onlyString = (name: string, values: readonly string[], description: string): Setting =>
  supportingOnly(stringSetting({ name, description, default: values[0] }), values);

const PLAIN_LOCALES = ["C", "POSIX", "C.UTF-8", "C.utf8"];

/** Drivers and dumps set these. */
const COMPATIBILITY: readonly Setting[] = [
  onlyBoolean(
    "standard_conforming_strings",
    "on",
    "A backslash in a plain string is an ordinary character.",
    true,
  ),
  onlyString("backslash_quote", ["safe_encoding", "on"], "A backslash can escape a quote in an E string."),
  onlyString("log_statement", ["none"], "Statements are logged by log_min_duration_statement alone."),
  ...["debug_print_parse", "debug_print_rewritten", "debug_print_plan", "log_duration", "log_lock_waits"].map(
    (name) => onlyBoolean(name, "off", "The log has no such entries."),
  ),
  onlyBoolean("track_activities", "on", "pg_stat_activity shows each session's statement."),
  onlyBoolean("track_io_timing", "off", "Reads and writes are not timed."),
  onlyString("track_functions", ["none"], "Calls of functions are not counted."),
  onlyBoolean("array_nulls", "on", "NULL in array input means a null element."),
  onlyBoolean("transform_null_equals", "off", "Whether = NULL means IS NULL."),
  onlyBoolean("quote_all_identifiers", "off", "Whether generated SQL quotes every name."),
  onlyBoolean("default_with_oids", "off", "Tables have no OID column."),
  onlyString("default_tablespace", ["", "pg_default"], "There are no tablespaces."),
  onlyString("default_table_access_method", ["heap"], "There is one kind of table."),
  enumSetting({
    name: "session_replication_role",
    description: "As replica, ordinary triggers do not fire and foreign keys are not checked.",
    default: "origin",
    choices: ["origin", "replica", "local"],
    needsSuperuser: true,
  }),
  onlyString(
    "default_text_search_config",
    ["pg_catalog.english", "english"],
    "What text search uses when none is named.",
  ),
  onlyString("timezone_abbreviations", ["Default"], "The set of time zone abbreviations."),
  onlyString("password_encryption", ["scram-sha-256"], "How passwords are kept."),
  onlyString("lc_messages", [...PLAIN_LOCALES, "en_US.UTF-8"], "The language of messages."),
  onlyString("lc_monetary", PLAIN_LOCALES, "The locale for amounts of money."),
  onlyString("lc_numeric", PLAIN_LOCALES, "The locale for numbers."),
  onlyString("lc_time", PLAIN_LOCALES, "The locale for dates and times."),
  enumSetting({
    name: "spandrel.dialect",
    description: "The SQL dialect.",
    default: "postgresql",
    choices: DIALECTS,
  }),
  booleanSetting({
    name: "row_security",
    description: "When off, a query that row security would filter fails instead.",
    default: "on",
  }),
  booleanSetting({
    name: "escape_string_warning",
    description: "Applies only without standard_conforming_strings.",
    default: "on",
  }),
  enumSetting({
    name: "xmloption",
    description: "There is no xml type to apply it to.",
    default: "content",
    choices: ["content", "document"],
  }),
];

const settings = new Map(
  [...VALUES, ...CONNECTION, ...TRANSACTIONS, ...OPERATIONS, ...FIXED, ...COMPATIBILITY, ...TUNING_HINTS]
    .map((setting) => [setting.name.toLowerCase(), setting] as const)
    .sort(([left], [right]) => (left < right ? -1 : 1)),
);

/** `key` is the name in lower case. */
export const settingWithKey = (key: string): Setting | undefined => settings.get(key);
export const ALL_SETTINGS: readonly Setting[] = [...settings.values()];
export const REPORTED_SETTINGS = ALL_SETTINGS.filter((setting) => setting.reported);
