// Some versions from a VersionMap, as a Source. Later changes to the map do not show in it.
import type { Key } from "../../sql/data/key.js";
import { valueVector, type Vector } from "../../sql/data/vector.js";
import type { Cell } from "../format/cell.js";
import { unionFormat, type Column } from "../format/row-format.js";
import { NUMBER_BYTES, Operation, Source, textBytes } from "./source.js";
import type { Version } from "./version.js";

export class VersionList extends Source {
  readonly #versions: readonly Version[];

  /** There must be at least one, and only a merge needs them in order. Without `largeValueBytes` the rows are not measured, as only making blocks needs that. */
  constructor(versions: readonly Version[], largeValueBytes?: number) {
    let format = versions[0].format;
    let repeats = false;
    let deletes = 0;
    let maxStamp = 0;
    let previous: Version | undefined;
    for (const version of versions) {
      format = unionFormat(format, version.format);
      repeats ||= previous?.key === version.key;
      if (version.operation === Operation.delete) deletes++;
      maxStamp = Math.max(maxStamp, version.stamp);
      previous = version;
    }
    const rowBytes = largeValueBytes === undefined ? 0 : averageBytes(versions, largeValueBytes);
    super(format, { count: versions.length, repeats, deletes, maxStamp, rowBytes });
    this.#versions = versions;
  }

  keyAt(row: number): Key {
    return this.#versions[row].key;
  }

  stampAt(row: number): number {
    return this.#versions[row].stamp;
  }

  operationAt(row: number): Operation {
    return this.#versions[row].operation;
  }

  override cellAt(row: number, column: Column): Cell {
    return this.#versions[row].cell(column);
  }

  protected makeVector(column: Column): Vector {
    return valueVector(this.#versions.map((version) => version.cell(column)));
  }
}

function averageBytes(versions: readonly Version[], largeValueBytes: number): number {
  let bytes = 0;
  for (const { cells } of versions) {
    for (const cell of cells)
      bytes += typeof cell === "string" ? textBytes(cell.length, largeValueBytes) : NUMBER_BYTES;
  }
  return bytes / versions.length;
}
