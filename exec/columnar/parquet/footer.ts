// What a Parquet file says of itself: its columns, its row groups, and the extremes of each column in each.
import type { RowGroup } from "hyparquet";
import { SqlError, SqlState, unsupported } from "../../../sql/core/errors.js";
import { checkHeap } from "../../../sql/core/heap.js";
import type { Value } from "../../../sql/core/value.js";
import { interval } from "../../../sql/datetime/types.js";
import { viewOf } from "../codecs.js";
import { readWithin, type ByteSource, type Extent } from "../file.js";
import { hyparquet } from "../libraries.js";
import { checkLimit, decoding, expectIntact, MAX_METADATA_BYTES, sizeOf } from "../limits.js";
import { checkThrift } from "./bounds.js";
import { readPlain } from "./encodings.js";
import { columnsOfSchema, type Leaf, type ParquetColumn } from "./schema.js";

const MAGIC = "PAR1";
const TAIL_BYTES = 8;
const HEAP_BYTES_PER_VALUE = 200;

/** The part of Thrift's FileMetaData that leads to statistics, whose decimals the library's own reading rounds. */
interface RawMetadata {
  readonly field_4?: readonly { field_1: readonly { field_3?: { field_12?: RawStatistics } }[] }[];
}

/** The older greatest and least values, the count of NULLs, and the newer greatest and least. */
type RawStatistics = Partial<Record<`field_${1 | 2 | 3 | 5 | 6}`, unknown>>;

function readMetadata(source: ByteSource): Buffer {
  const textAt = (position: number): string => source.read(position, MAGIC.length).toString("latin1");
  const isLongEnough = source.size >= MAGIC.length + TAIL_BYTES;
  const [start, end] = isLongEnough ? [textAt(0), textAt(source.size - MAGIC.length)] : [];
  if (end === "PARE") throw unsupported("an encrypted Parquet file");
  if (start !== MAGIC) throw new SqlError(SqlState.badCopyFileFormat, "the file is not a Parquet file");
  expectIntact(end === MAGIC, "it ends too early");
  const length = source.read(source.size - TAIL_BYTES, 4).readUInt32LE();
  expectIntact(length < source.size, "its metadata is longer than itself");
  checkLimit(length, MAX_METADATA_BYTES, "bytes of metadata");
  return readWithin(source, source.size - TAIL_BYTES - length, length + TAIL_BYTES);
}

/** Undefined if it is not a value of the column, as a text that was cut short may not be. */
function statistic(bytes: unknown, { element, scalar }: Leaf): Value | undefined {
  if (!(bytes instanceof Uint8Array)) return undefined;
  try {
    const reader = { view: viewOf(bytes), offset: 0 };
    const raw = element.type === "BYTE_ARRAY" ? bytes : readPlain(reader, element, 1)[0];
    const value = scalar.read(raw, { noteRounding() {} });
    return Number.isNaN(value) || value === null ? undefined : value;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

export class Footer {
  readonly columns: readonly ParquetColumn[];
  readonly groups: readonly RowGroup[];
  readonly rowCount: number;
  /** About what it takes in memory. */
  readonly heapBytes: number;
  readonly #bytes: Buffer;
  #raw: RawMetadata | undefined;

  constructor(source: ByteSource) {
    this.#bytes = readMetadata(source);
    const valueCount = checkThrift({ view: viewOf(this.#bytes), offset: 0 });
    this.heapBytes = 3 * this.#bytes.length + HEAP_BYTES_PER_VALUE * valueCount;
    checkHeap(this.heapBytes);
    const metadata = decoding(() => hyparquet().parquetMetadata(this.#bytes, { geoparquet: false }));
    this.columns = columnsOfSchema(metadata.schema);
    this.groups = metadata.row_groups;
    this.rowCount = this.groups.reduce((sum, group) => sum + sizeOf(group.num_rows), 0);
    expectIntact(this.rowCount === sizeOf(metadata.num_rows), "its row groups do not add up to its rows");
  }

  extentOf(group: number, position: number): Extent {
    const { shape, leaves } = this.columns[position];
    const [leaf] = leaves;
    this.#raw ??= hyparquet().deserializeTCompactProtocol({
      view: viewOf(this.#bytes),
      offset: 0,
    }) as RawMetadata;
    const stated =
      shape.kind === "scalar" && this.#raw.field_4![group].field_1[leaf.index]?.field_3?.field_12;
    if (!stated) return { mayHaveNulls: true, mayHaveValues: true };
    const counts = {
      mayHaveNulls: stated.field_3 !== 0n && leaf.maxDefinition > 0,
      mayHaveValues: stated.field_3 !== this.groups[group].num_rows,
    };
    const { type } = leaf.element;
    if (type === "INT96" || shape.type === interval) return counts;
    // The older fields compare all values as signed.
    const isSigned = (type === "INT32" || type === "INT64") && shape.linear?.min !== 0;
    const min = statistic(stated.field_6 ?? (isSigned && stated.field_2), leaf);
    const max = statistic(stated.field_5 ?? (isSigned && stated.field_1), leaf);
    return min === undefined || max === undefined ? counts : { ...counts, min, max };
  }
}
