import type { Fuzzer } from "./fuzzer.js";

interface Entry {
  /** False if it only calls the code directly. */
  readonly needsServer: boolean;
  /** Some bring much of the engine with them, so only the one that runs is loaded. */
  load(): Promise<{ readonly fuzzer: Fuzzer }>;
}

const statements = (dialect: "postgresql" | "googlesql"): Entry => ({
  needsServer: true,
  load: async () => ({ fuzzer: (await import("./statements.js")).statementFuzzer(dialect) }),
});

const columnar = (name: "parquetFuzzer" | "arrowFuzzer"): Entry => ({
  needsServer: true,
  load: async () => ({ fuzzer: (await import("./columnar.js"))[name] }),
});

export const FUZZERS = new Map<string, Entry>([
  ["wire", { needsServer: true, load: () => import("./wire.js") }],
  ["copy", { needsServer: true, load: () => import("./copy.js") }],
  ["parquet", columnar("parquetFuzzer")],
  ["arrow", columnar("arrowFuzzer")],
  ["types", { needsServer: false, load: () => import("./types.js") }],
  ["protobuf", { needsServer: false, load: () => import("./protobuf.js") }],
  ["patterns", { needsServer: true, load: () => import("./patterns.js") }],
  ["postgresql", statements("postgresql")],
  ["googlesql", statements("googlesql")],
  ["storage", { needsServer: false, load: () => import("./storage.js") }],
  ["tokens", { needsServer: true, load: () => import("./tokens.js") }],
]);
