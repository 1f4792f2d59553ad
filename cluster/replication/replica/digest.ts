// A checksum of rows, which is the same in every sound replica however each has laid out its blocks.
import { crc32 } from "node:zlib";
import type { IndexLayout } from "../../../sql/catalog/layout.js";
import { DEFAULT_ENVIRONMENT } from "../../../sql/core/environment.js";
import { rowsOf } from "../../../sql/data/batch.js";
import type { KeyRange } from "../../../sql/data/key.js";
import { Wait, type Task } from "../../../sql/tasks/task.js";
import type { Store } from "../../../storage/store.js";

export interface DigestRequest {
  readonly index: IndexLayout;
  readonly ranges: readonly KeyRange[];
  readonly timestamp: number;
}

export function* digestOf(store: Store, { index, ranges, timestamp }: DigestRequest): Task<number> {
  const positions = index.columns.map((_, position) => position);
  const request = { index, positions, ranges, order: "forward", bounds: [] } as const;
  let checksum = 0;
  for (const item of store.scan(request, { timestamp, writes: undefined, command: 0 })) {
    if (item instanceof Wait) yield item;
    else {
      for (const row of rowsOf(item)) {
        const texts = row.map((value, at) =>
          value === null ? null : index.columns[at].type.format(value, DEFAULT_ENVIRONMENT),
        );
        checksum = crc32(JSON.stringify(texts), checksum);
      }
    }
  }
  return checksum;
}
