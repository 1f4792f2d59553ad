// The settings that belong to whoever runs the server.
import { booleanSetting, MAX_INTEGER, numberSetting, type Setting } from "./setting.js";

export const OPERATIONS: readonly Setting[] = [
  numberSetting({
    name: "authentication_timeout",
    description: "How long a client may take to sign in.",
    default: "1min",
    unit: "ms",
    range: [100, 600_000],
    onlyAtStart: true,
  }),
  booleanSetting({
    name: "log_connections",
    description: "Whether the start and the end of each session are logged.",
    default: "off",
    onlyAtStart: true,
  }),
  numberSetting({
    name: "log_min_duration_statement",
    description: "Statements that take at least this long are logged. -1 turns it off.",
    default: "-1",
    unit: "ms",
    range: [-1, MAX_INTEGER],
    needsSuperuser: true,
  }),
];
