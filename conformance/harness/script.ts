// SQL scripts with their expected output inline. `conformance/README.md` describes the format.
import type pg from "pg";
import { transcribe } from "./transcript.js";

const SEPARATOR = "----";
const DIRECTIVES = ["exec", "query", "copy"];
const OPTION = /^(unordered|types|verbose|session=\w+|only=(process|nodes|spandrel))$/;

/** Where a script runs. `postgres` is a real PostgreSQL, to check the script itself. */
export type Target = "process" | "nodes" | "postgres";

interface Case {
  /** As written: comments, the directive, the SQL and the separator. */
  readonly head: readonly string[];
  readonly directive: string;
  readonly options: readonly string[];
  readonly body: readonly string[];
  readonly expected: readonly string[];
}

const isComment = (line: string): boolean =>
  line.trim() === "" || line.startsWith("--") || line.startsWith("#");

function parseScript(script: string): { cases: Case[]; tail: string[] } {
  const lines = script.trimEnd().split(/\r?\n/);
  const cases: Case[] = [];
  for (let start = 0; ;) {
    const directiveAt = lines.findIndex((line, index) => index >= start && !isComment(line));
    if (directiveAt < 0) return { cases, tail: lines.slice(start) };
    const [directive, ...options] = lines[directiveAt].trim().split(/\s+/);
    const separatorAt = lines.indexOf(SEPARATOR, directiveAt);
    if (
      !DIRECTIVES.includes(directive) ||
      !options.every((option) => OPTION.test(option)) ||
      separatorAt < 0
    ) {
      throw new Error(
        `line ${directiveAt + 1}: expected one of ${DIRECTIVES.join(", ")}, then SQL, then ${SEPARATOR}`,
      );
    }
    const blankAt = lines.indexOf("", separatorAt);
    const end = blankAt < 0 ? lines.length : blankAt;
    cases.push({
      head: lines.slice(start, separatorAt + 1),
      directive,
      options,
      body: lines.slice(directiveAt + 1, separatorAt),
      expected: lines.slice(separatorAt + 1, end),
    });
    start = end;
  }
}

/** The SQL of each case but those with COPY data. */
export const statementsOf = (script: string): string[] =>
  parseScript(script).cases.flatMap(({ directive, body }) => (directive === "copy" ? [] : [body.join("\n")]));

function optionValue({ options }: Case, name: string): string | undefined {
  return options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

function runsOn(testCase: Case, target: Target): boolean {
  const only = optionValue(testCase, "only");
  return only === undefined || only === target || (only === "spandrel" && target !== "postgres");
}

function runCase({ directive, options, body }: Case, client: pg.Client): Promise<string[]> {
  const isCopy = directive === "copy";
  return transcribe(client, isCopy ? body[0] : body.join("\n"), {
    quiet: directive === "exec",
    unordered: options.includes("unordered"),
    types: options.includes("types"),
    verbose: options.includes("verbose"),
    stdin: body
      .slice(isCopy ? 1 : body.length)
      .map((line) => `${line}\n`)
      .join(""),
  });
}

/** Gives the script with the output that it really has in place of the expected output. */
export async function runScript(
  script: string,
  target: Target,
  connect: () => Promise<pg.Client>,
): Promise<string> {
  const { cases, tail } = parseScript(script);
  const sessions = new Map<string | undefined, pg.Client>();
  const lines: string[] = [];
  try {
    for (const testCase of cases) {
      const name = optionValue(testCase, "session");
      if (!sessions.has(name)) sessions.set(name, await connect());
      const output = runsOn(testCase, target)
        ? await runCase(testCase, sessions.get(name)!)
        : testCase.expected;
      lines.push(...testCase.head, ...output);
    }
  } finally {
    await Promise.all([...sessions.values()].map((client) => client.end()));
  }
  return `${[...lines, ...tail].join("\n")}\n`;
}
