// The kinds of setting. Each turns what a user wrote into SHOW's spelling, or refuses it.
import { DEFAULT_ENVIRONMENT } from "../../sql/core/environment.js";
import { type SqlError, unsupported } from "../../sql/core/errors.js";
import { bool } from "../../sql/types/boolean.js";
import { invalidParameter } from "../../sql/types/value-errors.js";
import type { Session } from "../session/session.js";

export interface Setting {
  readonly name: string;
  readonly description: string;
  readonly type: "bool" | "integer" | "real" | "enum" | "string";
  readonly default: string;
  /** Left out if it cannot be changed. `current` is for values that give only a part, as DateStyle's may. */
  readonly normalize?: (value: string, current: string) => string;
  /** The client is told of each change. */
  readonly reported?: boolean;
  /** SET takes several values. `identifiers` are quoted where they need it. */
  readonly list?: "words" | "identifiers";
  readonly unit?: Unit;
  readonly range?: readonly [min: number, max: number];
  readonly choices?: readonly string[];
  /** For a value that is part of the session's state, and not kept with the others. */
  readonly read?: (session: Session) => string;
  readonly write?: (session: Session, value: string, local: boolean) => void;
  readonly needsSuperuser?: boolean;
  /** Only `--set` can change it. */
  readonly onlyAtStart?: boolean;
}

type Unit = "ms" | "s" | "kB";

/** From the largest down. */
const UNITS: Record<Unit, ReadonlyMap<string, number>> = {
  ms: new Map(Object.entries({ d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1, us: 0.001 })),
  s: new Map(Object.entries({ d: 86_400, h: 3600, min: 60, s: 1, ms: 0.001 })),
  kB: new Map(Object.entries({ TB: 2 ** 30, GB: 2 ** 20, MB: 1024, kB: 1, B: 1 / 1024 })),
};

export const MAX_INTEGER = 2 ** 31 - 1;

export function invalidValue(name: string, value: string, hint?: string): SqlError {
  return invalidParameter(`invalid value for parameter "${name}": "${value}"`, { hint });
}

/** In `unit`. NaN if it is no number, or its unit is unknown. */
export function parseQuantity(value: string, unit?: Unit): number {
  const parts = /^\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)\s*(?:([a-z]+)\s*)?$/i.exec(value);
  if (!parts) return NaN;
  return Number(parts[1]) * (parts[2] === undefined ? 1 : ((unit && UNITS[unit].get(parts[2])) ?? NaN));
}

function formatQuantity(amount: number, unit?: Unit): string {
  if (!unit || amount <= 0) return String(amount);
  const [name, size] = [...UNITS[unit]].find(([, candidate]) => amount % candidate === 0)!;
  return `${amount / size}${name}`;
}

type Common = Pick<
  Setting,
  "name" | "description" | "default" | "reported" | "read" | "write" | "needsSuperuser" | "onlyAtStart"
>;

export function fixedSetting(common: Common): Setting {
  const isBoolean = common.default === "on" || common.default === "off";
  return { ...common, type: isBoolean ? "bool" : /^\d+$/.test(common.default) ? "integer" : "string" };
}

export function stringSetting(common: Common & Pick<Setting, "normalize" | "list">): Setting {
  return { type: "string", normalize: (value) => value, ...common };
}

export function booleanSetting(common: Common): Setting {
  function normalize(value: string): string {
    try {
      return bool.parse(value, DEFAULT_ENVIRONMENT) ? "on" : "off";
    } catch {
      throw invalidParameter(`parameter "${common.name}" requires a Boolean value`);
    }
  }
  return { ...common, type: "bool", normalize };
}

export function enumSetting(common: Common & { choices: readonly string[] }): Setting {
  const { name, choices } = common;
  function normalize(value: string): string {
    const word = value.toLowerCase();
    const alias = /^(true|yes|1)$/.test(word) ? "on" : /^(false|no|0)$/.test(word) ? "off" : word;
    if (choices.includes(alias)) return alias;
    throw invalidValue(name, value, `Available values: ${choices.join(", ")}.`);
  }
  return { ...common, type: "enum", normalize };
}

export function numberSetting(
  common: Common & Pick<Setting, "unit"> & { range: readonly [number, number]; type?: "real" },
): Setting {
  const { name, unit, range, type = "integer" } = common;
  function normalize(value: string): string {
    const exact = parseQuantity(value, unit);
    if (Number.isNaN(exact)) {
      const units =
        unit && `Valid units for this parameter are ${[...UNITS[unit].keys()].reverse().join(", ")}.`;
      throw invalidValue(name, value, units);
    }
    const amount = type === "real" ? exact : Math.round(exact);
    if (amount < range[0] || amount > range[1]) {
      throw invalidParameter(
        `${amount} is outside the valid range for parameter "${name}" (${range.join(" .. ")})`,
      );
    }
    return formatQuantity(amount, unit);
  }
  return { ...common, type, normalize };
}

/** Refuses valid values whose effect we do not have. */
export function supportingOnly(setting: Setting, supported: readonly string[] = [setting.default]): Setting {
  function normalize(value: string, current: string): string {
    const normal = setting.normalize!(value, current);
    if (supported.includes(normal)) return normal;
    const hint = `The value must be ${supported.map((choice) => `"${choice}"`).join(" or ")}.`;
    throw unsupported(`setting ${setting.name} to "${normal}"`, { hint });
  }
  return { ...setting, normalize };
}
