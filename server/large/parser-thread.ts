// The program of the thread that parses large texts.
import { parentPort } from "node:worker_threads";
import { parseInDialect, type Dialect } from "../../planner/parser/dialects.js";
import { loadParser } from "../../planner/parser/parse.js";
import type { SqlError } from "../../sql/core/errors.js";
import { toSqlError } from "../errors.js";
import { cutIntoPieces, type Piece } from "./tree-pieces.js";

export interface Request {
  readonly text: string;
  readonly dialect: Dialect;
}

export type Reply = { readonly pieces: Piece[] } | Pick<SqlError, "code" | "message" | "fields">;

function replyTo({ text, dialect }: Request): Reply {
  try {
    return { pieces: cutIntoPieces(parseInDialect(text, dialect)) };
  } catch (error) {
    const { code, message, fields } = toSqlError(error, () => {});
    return { code, message, fields };
  }
}

await loadParser();
parentPort!.on("message", (request: Request) => parentPort!.postMessage(replyTo(request)));
