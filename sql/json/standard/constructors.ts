// What SQL/JSON's constructors and IS JSON resolve to. Their options come as constant arguments.
import { scalar } from "../../core/function.js";
import { bool } from "../../types/boolean.js";
import { any } from "../../types/pseudo.js";
import { text } from "../../types/text.js";
import { arrayBuilder, checkUniqueKeys, objectBuilder } from "../building.js";
import { isScalar, kindOf } from "../navigate.js";
import { BUILD_NOTHING, decodeString, parseJson, type JsonBuilder } from "../parse.js";
import { isDataError } from "../to-sql.js";
import { json } from "../types.js";

/** Its arguments are ABSENT ON NULL, WITH UNIQUE KEYS and then the values. The call's type says json or jsonb. */
const defineConstructor = (name: string, builder: typeof objectBuilder) =>
  scalar({
    schema: "internal",
    name,
    args: [bool, bool, any],
    variadic: true,
    strict: false,
    volatility: "stable",
    returns: json,
    bind({ returnType, argTypes, constants: [skipNulls, uniqueKeys, ...constants] }) {
      const options = { skipNulls: skipNulls === true, uniqueKeys: uniqueKeys === true };
      const { run } = builder(returnType, { argTypes: argTypes.slice(2), constants }, options);
      return {
        run(...args) {
          return run.apply(this, args.slice(2));
        },
      };
    },
  });

export const objectConstructor = defineConstructor("json_object", objectBuilder);
export const arrayConstructor = defineConstructor("json_array", arrayBuilder);

const UNIQUE_KEYS: JsonBuilder<void> = {
  ...BUILD_NOTHING,
  object: (keys) => checkUniqueKeys(keys.map(decodeString)),
};

export const withUniqueKeys = scalar({
  schema: "internal",
  name: "json_with_unique_keys",
  args: [json],
  returns: json,
  run(document) {
    parseJson(document, UNIQUE_KEYS);
    return document;
  },
});

/** The kind is `any`, `scalar`, `array` or `object`. */
export const isJson = scalar({
  schema: "internal",
  name: "is_json",
  args: [text, text, bool],
  returns: bool,
  run(document, kind, uniqueKeys) {
    try {
      parseJson(document, uniqueKeys ? UNIQUE_KEYS : BUILD_NOTHING);
    } catch (error) {
      if (isDataError(error)) return false;
      throw error;
    }
    return kind === "any" || kind === (isScalar(document) ? "scalar" : kindOf(document));
  },
});
