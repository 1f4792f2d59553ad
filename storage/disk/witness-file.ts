// The one file of a store that LevelDB does not own. It states the format version, proves that the folder once
// held a database, and holds the witness:
//
//     spandrel store format 1
//     00000000002a 9f3c01d2          the log position, and the CRC-32 of those twelve digits
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import { damaged } from "./disk-errors.js";
import { numberKey } from "./disk.js";

export const FORMAT_VERSION = 1;
export const WITNESS_FILE = "STORE";

const HEADING = `spandrel store format ${FORMAT_VERSION}\n`;

function witnessLine(position: number): string {
  const digits = numberKey(position);
  return `${digits} ${crc32(digits).toString(16).padStart(8, "0")}\n`;
}

function syncAndClose(descriptor: number): void {
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function createWitnessFile(path: string): void {
  const descriptor = openSync(`${path}.new`, "w", 0o600);
  writeSync(descriptor, HEADING + witnessLine(0));
  syncAndClose(descriptor);
  renameSync(`${path}.new`, path);
  syncAndClose(openSync(dirname(path), "r"));
}

export function readWitness(path: string): number {
  const text = readFileSync(path, "latin1");
  const version = /^spandrel store format (\d+)\n/.exec(text)?.[1];
  if (version !== undefined && Number(version) !== FORMAT_VERSION) {
    throw new SqlError(
      SqlState.objectNotInPrerequisiteState,
      `store "${dirname(path)}" has format version ${version}, but this build reads version ${FORMAT_VERSION}`,
      { hint: "Run the release of Spandrel that wrote it." },
    );
  }
  const position = Number.parseInt(text.slice(HEADING.length), 16);
  if (text !== HEADING + witnessLine(position))
    throw damaged(dirname(path), `file ${WITNESS_FILE} is garbled`);
  return position;
}

export function writeWitness(descriptor: number, position: number): void {
  writeSync(descriptor, witnessLine(position), HEADING.length);
}
