import { fuzzer as copy } from "./copy.js";
import type { Fuzzer } from "./fuzzer.js";
import { fuzzer as patterns } from "./patterns.js";
import { statementFuzzer } from "./statements.js";
import { fuzzer as storage } from "./storage.js";
import { fuzzer as tokens } from "./tokens.js";
import { fuzzer as types } from "./types.js";
import { fuzzer as wire } from "./wire.js";

export const FUZZERS: ReadonlyMap<string, Fuzzer> = new Map(
  Object.entries({
    wire,
    copy,
    types,
    patterns,
    postgresql: statementFuzzer("postgresql"),
    googlesql: statementFuzzer("googlesql"),
    storage,
    tokens,
  }),
);
