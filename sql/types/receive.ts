import type { SqlType } from "../core/type.js";
import { invalidBinary } from "./value-errors.js";

/** For bytes that a client has sent, which may end too soon. A Buffer refuses a read past its end with a RangeError. */
export function receiveValue<T>(type: SqlType<T>, bytes: Buffer): T {
  try {
    return type.receive(bytes);
  } catch (error) {
    throw (error as Error).name === "RangeError" ? invalidBinary() : error;
  }
}
