// Sends a simple query, and gives all that the server answers as lines of text.
import pg from "pg";
import type { NoticeMessage } from "pg-protocol/dist/messages.js";

export interface TranscriptOptions {
  /** Leaves out all but errors. */
  readonly quiet?: boolean;
  /** Sorts each result's rows. */
  readonly unordered?: boolean;
  /** Adds each column's type to its name. */
  readonly types?: boolean;
  /** Adds an error's detail, hint and context. */
  readonly verbose?: boolean;
  /** For COPY FROM STDIN. */
  readonly stdin?: string;
}

interface CopyConnection {
  sendCopyFromChunk(chunk: Buffer): void;
  endCopyFrom(): void;
}

const TYPE_NAMES = new Map(
  Object.entries(pg.types.builtins).map(([name, oid]) => [oid as number, name.toLowerCase()]),
);
const FIRST_USER_OID = 16384;

/** No line may be empty, since that ends a script's expected output, or end in a space that an editor would remove. */
function show(value: string | null): string {
  if (value === null) return "NULL";
  const escaped = value.replaceAll("\n", "\\n").replaceAll("\r", "\\r");
  return /^$|^NULL$|^----$|\s$/.test(escaped) ? `'${escaped}'` : escaped;
}

const typeName = (oid: number): string =>
  TYPE_NAMES.get(oid) ?? (oid >= FIRST_USER_OID ? "user" : String(oid));

/** node-postgres calls the `handle` methods of whatever is submitted to it. */
class Transcript implements pg.Submittable {
  readonly lines: string[] = [];
  #rows: string[] | undefined;

  constructor(
    readonly sql: string,
    readonly options: TranscriptOptions,
    readonly onEnd: (failure?: Error) => void,
  ) {}

  submit(connection: pg.Connection): void {
    connection.query(this.sql);
  }

  #say(line: string): void {
    if (!this.options.quiet) this.lines.push(line);
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const label = ({ name, dataTypeID }: pg.FieldDef): string =>
      this.options.types ? `${name}:${typeName(dataTypeID)}` : name;
    this.#rows = [fields.map(label).join(" | ") || "(no columns)"];
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    this.#rows!.push(fields.map(show).join(" | ") || "()");
  }

  handleCopyData({ chunk }: { chunk: Buffer }): void {
    for (const line of chunk.toString().replace(/\n$/, "").split("\n")) this.#say(show(line));
  }

  handleCopyInResponse(connection: CopyConnection): void {
    connection.sendCopyFromChunk(Buffer.from(this.options.stdin ?? ""));
    connection.endCopyFrom();
  }

  handleCommandComplete({ text }: { text: string }): void {
    const [header, ...rows] = this.#rows ?? [];
    if (this.#rows)
      for (const line of [header, ...(this.options.unordered ? rows.sort() : rows)]) this.#say(line);
    if (!this.#rows || /^(INSERT|UPDATE|DELETE|MERGE)/.test(text)) this.#say(text);
    this.#rows = undefined;
  }

  handleNotice({ severity, message }: NoticeMessage): void {
    this.#say(`${severity}: ${show(message ?? "")}`);
  }

  handleEmptyQuery(): void {}

  handleError(error: Error): void {
    if (!(error instanceof pg.DatabaseError)) return this.onEnd(error);
    this.lines.push(`${error.severity} ${error.code}: ${show(error.message)}`);
    const extras = this.options.verbose
      ? { DETAIL: error.detail, HINT: error.hint, CONTEXT: error.where }
      : {};
    for (const [label, text] of Object.entries(extras)) if (text) this.lines.push(`${label}: ${show(text)}`);
    this.onEnd();
  }

  handleReadyForQuery(): void {
    this.onEnd();
  }
}

export function transcribe(
  client: pg.Client,
  sql: string,
  options: TranscriptOptions = {},
): Promise<string[]> {
  return new Promise((resolve, reject) => {
    const onNotice = (notice: NoticeMessage): void => transcript.handleNotice(notice);
    const transcript = new Transcript(sql, options, (failure) => {
      client.off("notice", onNotice);
      if (failure) reject(failure);
      else resolve(transcript.lines);
    });
    client.on("notice", onNotice);
    client.query(transcript);
  });
}
