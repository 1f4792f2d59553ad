// The server's log: an object of JSON on each line.
//
// Invariant: no password reaches it. A statement is logged only in the form that `hideLiterals` gives, and the
// values of parameters never are.
import { createRequire } from "node:module";
import type { Logger, pino } from "pino";

export type LogLevel = "info" | "warn" | "error";
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;
export type Log = (message: string, fields?: LogFields, level?: LogLevel) => void;

function openLogger(write: (line: string) => void): Logger {
  const library = createRequire(import.meta.url)("pino") as typeof pino;
  const options = {
    base: null,
    timestamp: library.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  return library(options, { write: (line) => write(line.trimEnd()) });
}

/** The library is loaded for the first line, which most short-lived servers never write. */
export function logTo(write: (line: string) => void): Log {
  let logger: Logger | undefined;
  return (message, fields = {}, level = "warn") => (logger ??= openLogger(write))[level](fields, message);
}
