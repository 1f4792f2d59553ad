import type { Spool } from "../../exec/spill/spool.js";
import type { SqlType } from "../../sql/core/type.js";
import { StreamRows, type ResultField } from "./result.js";

export class SpooledRows extends StreamRows {
  readonly #spool: Spool;

  constructor(fields: readonly ResultField[], types: readonly SqlType[], spool: Spool) {
    super(fields, types, spool.batches());
    this.#spool = spool;
  }

  override close(): void {
    super.close();
    this.#spool.close();
  }
}
