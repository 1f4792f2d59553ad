// The libraries behind Parquet and Arrow, each loaded when it is first used, so that no start waits for them.
// Their entry points turn decimals into doubles and trust a file's counts, so the layer below those is used,
// and their versions are pinned.
import { createRequire } from "node:module";
import type * as Flechette from "@uwdata/flechette";

/** Joins the exports of some modules. */
function lazily<Library>(...names: string[]): () => Library {
  let library: Library | undefined;
  return () => (library ??= Object.assign({}, ...names.map(createRequire(import.meta.url))) as Library);
}

export const snappy = lazily<typeof import("hysnappy")>("hysnappy");
export const zstd = lazily<typeof import("zstddec")>("zstddec");
export const lz4 = lazily<typeof import("lz4-napi")>("lz4-napi");

export const hyparquet = lazily<
  typeof import("hyparquet/src/assemble.js") &
    typeof import("hyparquet/src/column.js") &
    typeof import("hyparquet/src/convert.js") &
    typeof import("hyparquet/src/delta.js") &
    typeof import("hyparquet/src/encoding.js") &
    typeof import("hyparquet/src/metadata.js") &
    typeof import("hyparquet/src/plain.js") &
    typeof import("hyparquet/src/thrift.js")
>(
  ...["assemble", "column", "convert", "delta", "encoding", "metadata", "plain", "thrift"].map(
    (name) => `hyparquet/src/${name}.js`,
  ),
);

export const hyparquetWriter = lazily<
  typeof import("hyparquet-writer/src/bytewriter.js") &
    typeof import("hyparquet-writer/src/column.js") &
    typeof import("hyparquet-writer/src/dremel.js") &
    typeof import("hyparquet-writer/src/parquet-writer.js")
>(...["bytewriter", "column", "dremel", "parquet-writer"].map((name) => `hyparquet-writer/src/${name}.js`));

export const flechette = lazily<
  typeof Flechette &
    typeof import("@uwdata/flechette/dist/types/decode/block.js") &
    typeof import("@uwdata/flechette/dist/types/decode/message.js") &
    typeof import("@uwdata/flechette/dist/types/decode/schema.js") &
    typeof import("@uwdata/flechette/dist/types/decode/table-from-ipc.js") &
    typeof import("@uwdata/flechette/dist/types/util/read.js")
>(
  ...["index", "decode/block", "decode/message", "decode/schema", "decode/table-from-ipc", "util/read"].map(
    (name) => `@uwdata/flechette/src/${name}.js`,
  ),
);
