// int4send and its kin: a value's binary form as a bytea. Import it after the types have been declared.

import { functionsNamed } from "../core/function.js";
import { definedTypes } from "../core/type.js";
import { bytea } from "../types/bytea.js";
import { pure } from "./declare.js";

/** PostgreSQL's oldest types have no underscore in the names of their routines. */
const UNDERSCORED =
  /^(date|time|interval|uuid|json|numeric|inet|cidr|bit|varbit|void|record|any|pg_|cstring|trigger|internal|point|macaddr|txid)/;

export const routineOfType = (typeName: string, routine: string): string =>
  `${typeName}${UNDERSCORED.test(typeName) ? "_" : ""}${routine}`;

for (const type of definedTypes()) {
  const name = routineOfType(type.name, "send");
  if ("PXRZ".includes(type.category) || type.extension || functionsNamed(name).length > 0) continue;
  pure(name, [type], bytea, (value) => bytea.receive(type.send(value)));
}
