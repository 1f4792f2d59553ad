import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { PROJECT_ROOT } from "../harness/server.js";

const MAIN = join(PROJECT_ROOT, "dist", "conformance", "fuzz", "main.js");
const CASES = {
  wire: 1000,
  copy: 100,
  parquet: 300,
  arrow: 300,
  types: 20_000,
  protobuf: 5000,
  patterns: 600,
  postgresql: 200,
  googlesql: 200,
  storage: 1500,
  tokens: 3000,
};

test.each(Object.entries(CASES))(
  "the %s fuzzer finds nothing in %i cases, of which some are accepted",
  async (name, cases) => {
    const args = [
      MAIN,
      name,
      "--cases",
      String(cases),
      "--seconds",
      "3600",
      "--seed",
      process.env.SEED ?? "1",
    ];
    const output = await new Promise((resolve) =>
      execFile(process.execPath, args, (_error, stdout, stderr) => resolve(stdout + stderr)),
    );
    expect(output).toMatch(
      new RegExp(`^${name}: ${cases} cases, [1-9]\\d* accepted, 0 kinds of finding\\n$`),
    );
  },
);
