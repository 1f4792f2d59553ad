// A cast that writes a value as text and reads it as another type.
import { scalar, type ScalarFunction, type Volatility } from "../core/function.js";
import type { SqlType } from "../core/type.js";
import { any } from "./pseudo.js";

function declare(name: string, volatility: Volatility, needsSession: boolean): ScalarFunction {
  return scalar({
    schema: "internal",
    name,
    args: [any],
    returns: any,
    volatility,
    needsSession,
    bind: ({ argTypes: [from], returnType: to }) => ({
      run(value) {
        return to.parse(from.format(value, this), this);
      },
    }),
  });
}

const immutableCast = declare("through_text", "immutable", false);
const stableCast = declare("through_text_stable", "stable", false);
const sessionCast = declare("through_text_in_session", "stable", true);

/** The function reads both types from its call site, so the call must be given the type `to`. */
export function castThroughText(from: SqlType, to: SqlType): ScalarFunction {
  if (from.textIo === "needsSession" || to.textIo === "needsSession") return sessionCast;
  return from.textIo || to.textIo ? stableCast : immutableCast;
}
