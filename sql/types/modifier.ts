import { scalar } from "../core/function.js";
import { bool } from "./boolean.js";
import { int4 } from "./integer.js";
import { anyelement } from "./pseudo.js";

/** Fits a value to a typmod, as in `::varchar(3)`. Its arguments are the value, the typmod, and whether the cast is explicit. */
export const applyModifier = scalar({
  schema: "internal",
  name: "apply_modifier",
  args: [anyelement, int4, bool],
  returns: anyelement,
  bind: ({ argTypes: [type] }) => ({ run: type.modifier!.apply }),
});
