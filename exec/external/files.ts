// A session's way to the external directory, and what planning may know of the files there.
import { LRUCache } from "lru-cache";
import type { FileCatalog } from "../../planner/resolve-context.js";
import { denied, type Authority } from "../../sql/access/authority.js";
import { PREDEFINED_ROLES } from "../../sql/access/definitions.js";
import { SqlError } from "../../sql/core/errors.js";
import type { Task } from "../../sql/tasks/task.js";
import { placed, type ColumnarFile } from "../columnar/file.js";
import { openColumnar } from "../columnar/import.js";
import { Footer } from "../columnar/parquet/footer.js";
import { ParquetFile } from "../columnar/parquet/reader.js";
import type { ColumnarFormat } from "../copy/options.js";
import type { ExecutionSession } from "../session.js";
import type { ExternalDirectory, ExternalFile } from "./directory.js";

const FOOTER_CACHE_BYTES = 16 * 2 ** 20;
const CHUNK_BYTES = 2 ** 20;
const SAMPLE_BYTES = 2 ** 16;
const BYTES_PER_BINARY_ROW = 100;

/** By the file's version. */
const footers = new LRUCache<string, Footer>({
  maxSize: FOOTER_CACHE_BYTES,
  sizeCalculation: ({ heapBytes }) => heapBytes,
});

export function requireServerFiles(authority: Authority, action: string): void {
  if (authority.hasPrivilegesOf(PREDEFINED_ROLES.pg_read_server_files)) return;
  throw denied(`permission denied to ${action}`, {
    detail: `Only roles with privileges of the "pg_read_server_files" role may ${action}.`,
  });
}

export function directoryOf({ externalDirectory }: ExecutionSession): ExternalDirectory {
  if (externalDirectory) return externalDirectory;
  throw denied("the server may read no files", {
    hint: "Start it with --external-dir, or send the file with COPY FROM STDIN, as psql's \\copy does.",
  });
}

function parquetIn(file: ExternalFile): ParquetFile {
  const footer = footers.get(file.version) ?? new Footer(file);
  footers.set(file.version, footer);
  return new ParquetFile(file, footer);
}

export const columnarIn = (file: ExternalFile, format: ColumnarFormat): ColumnarFile =>
  format === "parquet" ? parquetIn(file) : openColumnar(format, file);

/** Each call gives the file's next bytes, and undefined at its end. */
export function chunksOf(file: ExternalFile): () => Task<Buffer | undefined> {
  let position = 0;
  return function* () {
    const length = Math.min(CHUNK_BYTES, file.size - position);
    position += length;
    return length > 0 ? file.read(position - length, length) : undefined;
  };
}

function rowsInFile(file: ExternalFile, format: string): number {
  if (format === "parquet") return parquetIn(file).footer.rowCount;
  if (format !== "csv" && format !== "text") return file.size / BYTES_PER_BINARY_ROW;
  const sample = file.read(0, Math.min(file.size, SAMPLE_BYTES)).toString("latin1");
  return (sample.split("\n").length * file.size) / (sample.length || 1);
}

export function fileCatalogOf(session: ExecutionSession): FileCatalog {
  function inspect<Result>(pattern: string, look: (first: ExternalFile, count: number) => Result): Result {
    const directory = directoryOf(session);
    const names = directory.expand(pattern);
    const file = directory.open(names[0]);
    try {
      return look(file, names.length);
    } catch (error) {
      throw placed(error, `file "${file.name}"`);
    } finally {
      file.close();
    }
  }
  return {
    describeParquet(path) {
      requireServerFiles(session.authority, "read a file");
      return inspect(path, (file) => {
        const fields = parquetIn(file).fields.map(({ name, type, typmod }) => ({ name, type, typmod }));
        return { path, fields, version: file.version };
      });
    },
    estimateRows(path, format, isGranted) {
      try {
        if (!isGranted) requireServerFiles(session.authority, "read a file");
        return inspect(path, (file, count) => count * rowsInFile(file, format));
      } catch (error) {
        // Reading reports it, if it comes to that.
        if (error instanceof SqlError) return undefined;
        throw error;
      }
    },
  };
}
