import type { Node } from "@pgsql/types";
import type { Reader } from "../reader.js";

export const readDdl = (_reader: Reader): Node | undefined => undefined;
