// The polymorphic array types, telling the compiler what their values are.
import type { SqlType } from "../core/type.js";
import { anyarray, anycompatiblearray } from "../types/pseudo.js";
import type { SqlArray } from "./value.js";

export const anyArray = anyarray as SqlType<SqlArray>;
export const compatibleArray = anycompatiblearray as SqlType<SqlArray>;
