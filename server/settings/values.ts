// One immutable state of a session's settings, with what each statement needs already parsed.
import type { Staleness, TransactionOptions } from "../../exec/engine.js";
import type { Dialect } from "../../planner/parser/dialects.js";
import type { ValueSettings } from "../../sql/core/environment.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { MESSAGE_LEVELS, settingWithKey, type DeclaredIsolation } from "./definitions.js";
import { parseQuantity } from "./setting.js";
import { parseSearchPath, parseStaleness } from "./syntax.js";

export interface TransactionModes {
  readonly isolation: DeclaredIsolation;
  readonly readOnly: boolean;
  readonly deferrable: boolean;
}

/** These hold OIDs, once `Identity` has allowed them. No client can spell them. */
export const SESSION_USER_KEY = "\0session_user";
export const ROLE_KEY = "\0role";

export class SettingValues {
  /** By lower-case name. What is missing has its default. */
  readonly #values: ReadonlyMap<string, string>;
  readonly forValues: ValueSettings;
  readonly searchPath: readonly string[];
  readonly dialect: Dialect;
  readonly disabledRules: string;
  /** 0 where none is set. */
  readonly sessionUser: number;
  readonly role: number;
  readonly rowSecurity: boolean;
  readonly defaultModes: TransactionModes;
  readonly readLockMode: TransactionOptions["readLockMode"];
  readonly staleness: Staleness;
  readonly partitionsDml: boolean;
  /** An index into `MESSAGE_LEVELS`. */
  readonly minMessageLevel: number;
  readonly statementTimeoutMs: number;
  readonly lockTimeoutMs: number;
  readonly transactionTimeoutMs: number;
  readonly idleInTransactionTimeoutMs: number;
  readonly idleTimeoutMs: number;
  /** Infinity if no statement is logged. */
  readonly slowStatementMs: number;

  constructor(values: ReadonlyMap<string, string> = new Map()) {
    this.#values = values;
    const get = (key: string): string => this.get(key)!;
    this.forValues = {
      timeZone: get("timezone"),
      dateStyle: get("datestyle"),
      intervalStyle: get("intervalstyle"),
      extraFloatDigits: Number(get("extra_float_digits")),
      byteaOutput: get("bytea_output"),
    };
    this.searchPath = parseSearchPath(get("search_path"));
    this.dialect = get("spandrel.dialect") as Dialect;
    this.disabledRules = get("spandrel.disabled_rules");
    this.sessionUser = Number(values.get(SESSION_USER_KEY) ?? 0);
    this.role = Number(values.get(ROLE_KEY) ?? 0);
    this.rowSecurity = get("row_security") === "on";
    this.defaultModes = {
      isolation: get("default_transaction_isolation") as DeclaredIsolation,
      readOnly: get("default_transaction_read_only") === "on",
      deferrable: get("default_transaction_deferrable") === "on",
    };
    this.readLockMode = get("spandrel.read_lock_mode") as TransactionOptions["readLockMode"];
    this.staleness = parseStaleness(get("spandrel.read_staleness"));
    this.partitionsDml = get("spandrel.autocommit_dml_mode") === "partitioned_non_atomic";
    this.minMessageLevel = MESSAGE_LEVELS.indexOf(get("client_min_messages"));
    this.statementTimeoutMs = this.milliseconds("statement_timeout");
    this.lockTimeoutMs = this.milliseconds("lock_timeout");
    this.transactionTimeoutMs = this.milliseconds("transaction_timeout");
    this.idleInTransactionTimeoutMs = this.milliseconds("idle_in_transaction_session_timeout");
    this.idleTimeoutMs = this.milliseconds("idle_session_timeout");
    const slowMs = this.milliseconds("log_min_duration_statement");
    this.slowStatementMs = slowMs < 0 ? Infinity : slowMs;
  }

  get(key: string): string | undefined {
    return this.#values.get(key) ?? settingWithKey(key)?.default;
  }

  milliseconds(key: string): number {
    return parseQuantity(this.get(key)!, "ms");
  }

  /** Infinity for -1. */
  byteLimit(key: string): number {
    const kilobytes = parseQuantity(this.get(key)!, "kB");
    return kilobytes < 0 ? Infinity : kilobytes * 1024;
  }

  /** `value` has been through `check`. */
  with(key: string, value: string): SettingValues {
    return this.#values.get(key) === value ? this : new SettingValues(new Map(this.#values).set(key, value));
  }

  /** Gives the value in SHOW's spelling, or throws if the name or the value is wrong. */
  check(name: string, value: string, when: "atServerStart" | "later" = "later"): string {
    const key = name.toLowerCase();
    const setting = settingWithKey(key);
    if (!setting) {
      checkCustomName(name);
      return value;
    }
    if (!setting.normalize) {
      throw new SqlError(SqlState.cantChangeRuntimeParam, `parameter "${setting.name}" cannot be changed`);
    }
    if (setting.onlyAtStart && when !== "atServerStart") {
      throw new SqlError(
        SqlState.cantChangeRuntimeParam,
        `parameter "${key}" cannot be changed without restarting the server`,
        {
          hint: `Start the server with --set ${key}=${value}.`,
        },
      );
    }
    return setting.normalize(value, this.get(key)!);
  }
}

export const unknownSetting = (name: string): SqlError =>
  new SqlError(SqlState.undefinedObject, `unrecognized configuration parameter "${name}"`);

const IDENTIFIER = /^[a-z_\u0080-\uffff][\w$\u0080-\uffff]*$/i;

/** Applications may keep settings of their own, under any dotted name but ours. */
function checkCustomName(name: string): void {
  const parts = name.split(".");
  if (parts.length === 1 || parts[0].toLowerCase() === "spandrel") throw unknownSetting(name);
  if (parts.every((part) => IDENTIFIER.test(part))) return;
  throw new SqlError(SqlState.invalidName, `invalid configuration parameter name "${name}"`, {
    detail: "A custom parameter's name is two or more identifiers separated by dots.",
  });
}
