// pg_proc, pg_aggregate and pg_language.
import type { ResolveContext } from "../../../planner/resolve-context.js";
import { aclColumn, formatAcl } from "../../../sql/access/acl.js";
import {
  builtInFunction,
  builtInLanguage,
  changedAclOf,
  type BuiltIn,
} from "../../../sql/access/built-ins.js";
import {
  inputParameters,
  type FunctionDefinition,
  type SupportFunction,
} from "../../../sql/catalog/definitions.js";
import { SUPERUSER_OID } from "../../ddl/bootstrap.js";
import { librarySchema } from "../../../planner/resolver/names/schemas.js";
import {
  builtInFunctions,
  builtInFunctionsNamed,
  signatureWithOid,
  type BuiltInFunction,
  type Signature,
} from "../built-in-functions.js";
import { nodeTree } from "../printing/node-tree.js";
import { vectorOf } from "../types/catalog-types.js";
import { catalogTable, objectTable, type Database, type Fields } from "./define.js";
import { CLASS, LANGUAGES } from "./oids.js";
import { optionList } from "./relations.js";

const MODE_LETTERS = { in: "i", out: "o", inout: "b", variadic: "v", table: "t" };
const KIND_LETTERS = { scalar: "f", table: "f", aggregate: "a", window: "w" };

/** PostgreSQL's defaults. Tools print COST and ROWS for any others. */
const COST = { builtIn: 1, user: 100 };
const ROWS = 1000;

function signatureFields({ parameters, returns, returnsSet }: Signature): Fields {
  const inputs = inputParameters({ parameters });
  const hasModes = parameters.some(({ mode }) => mode !== "in");
  const repeated = inputs.find(({ mode }) => mode === "variadic")?.type;
  return {
    prorows: returnsSet ? ROWS : 0,
    provariadic: (repeated?.element ?? repeated)?.oid,
    proretset: returnsSet,
    pronargs: inputs.length,
    prorettype: returns.oid,
    proargtypes: vectorOf(inputs.map(({ type }) => type.oid)),
    proallargtypes: hasModes ? parameters.map(({ type }) => type.oid) : undefined,
    proargmodes: hasModes ? parameters.map(({ mode }) => MODE_LETTERS[mode]) : undefined,
    proargnames: parameters.some(({ name }) => name) ? parameters.map(({ name }) => name ?? "") : undefined,
  };
}

function builtInAclColumn(scope: ResolveContext, object: BuiltIn): string[] | undefined {
  const acl = changedAclOf(scope, object);
  return acl && formatAcl(scope.catalog, acl);
}

/** An extension's functions are listed once it is installed. */
function builtInRows({ scope }: Database, { oid, name, schema, fn }: BuiltInFunction): Fields[] {
  const pronamespace = librarySchema(schema, scope);
  if (pronamespace === undefined || schema === "spandrel") return [];
  return [
    {
      ...signatureFields(signatureWithOid(oid)!),
      oid,
      proname: name,
      pronamespace,
      proowner: SUPERUSER_OID,
      prolang: LANGUAGES.get("internal"),
      procost: COST.builtIn,
      prokind: KIND_LETTERS[fn?.kind ?? "scalar"],
      proisstrict: fn?.strict ?? true,
      provolatile: (fn?.volatility ?? "stable")[0],
      proparallel: fn?.needsSession ? "r" : "s",
      pronargdefaults: fn?.defaults?.length,
      prosrc: name,
      proacl: fn && builtInAclColumn(scope, builtInFunction(fn)),
    },
  ];
}

function userRow(fn: FunctionDefinition): Fields {
  const defaults = fn.parameters.flatMap(({ defaultSql }) => defaultSql ?? []);
  return {
    ...signatureFields(fn),
    oid: fn.oid,
    proname: fn.name,
    pronamespace: fn.parent,
    proowner: fn.owner,
    proconfig: fn.settings?.length ? optionList(fn.settings) : null,
    prolang: LANGUAGES.get(fn.language),
    procost: fn.cost ?? COST.user,
    ...(fn.rows && { prorows: fn.rows }),
    proleakproof: fn.leakproof,
    prokind: fn.aggregate ? "a" : fn.isProcedure ? "p" : "f",
    prosecdef: fn.securityDefiner,
    proisstrict: fn.strict,
    provolatile: fn.volatility[0],
    proparallel: fn.parallel[0],
    pronargdefaults: defaults.length,
    proargdefaults: defaults.length > 0 ? nodeTree(defaults, fn.oid) : undefined,
    prosrc: fn.bodyForm ? "" : fn.body,
    prosqlbody: fn.bodyForm && nodeTree([], fn.oid),
  };
}

objectTable(
  CLASS.pg_proc,
  "pg_proc",
  `oid, proname, pronamespace oid, proowner oid, prolang oid, procost float4, prorows float4, provariadic oid,
  prosupport regproc, prokind char, prosecdef bool, proleakproof bool, proisstrict bool, proretset bool,
  provolatile char, proparallel char, pronargs int2, pronargdefaults int2, prorettype oid, proargtypes oidvector,
  proallargtypes _oid, proargmodes _char, proargnames _text, proargdefaults pg_node_tree, protrftypes _oid,
  prosrc text, probin text, prosqlbody pg_node_tree, proconfig _text, proacl _aclitem`,
  (database) => [
    ...(database.hasBuiltIns ? builtInFunctions() : []).flatMap((entry) => builtInRows(database, entry)),
    ...database.all("function").map((fn) => ({ ...userRow(fn), proacl: aclColumn(database.catalog, fn) })),
  ],
);

function builtInAggregateRows({ oid, fn }: BuiltInFunction): Fields[] {
  if (fn?.kind !== "aggregate") return [];
  return [
    {
      aggfnoid: oid,
      aggkind: fn.directArgCount === undefined ? "n" : "o",
      aggnumdirectargs: fn.directArgCount,
    },
  ];
}

/** A built-in one is kept by name alone. Any function of that name prints the same. */
const supportOid = (fn: SupportFunction): number =>
  "oid" in fn ? fn.oid : builtInFunctionsNamed(fn.name.at(-1)!)[0].oid;

function userAggregateRows({ oid, aggregate }: FunctionDefinition): Fields[] {
  if (!aggregate) return [];
  const { transition, final, finalTakesInputs, stateType, initial, moving } = aggregate;
  return [
    {
      aggfnoid: oid,
      aggkind: "n",
      aggtransfn: supportOid(transition),
      aggfinalfn: final && supportOid(final),
      aggfinalextra: finalTakesInputs,
      aggfinalmodify: "r",
      aggmfinalmodify: "r",
      aggtranstype: stateType.oid,
      agginitval: initial,
      ...(moving && {
        aggmtransfn: supportOid(moving.transition),
        aggminvtransfn: supportOid(moving.inverse!),
        aggmfinalfn: moving.final && supportOid(moving.final),
        aggmfinalextra: moving.finalTakesInputs,
        aggmtranstype: moving.stateType.oid,
        aggminitval: moving.initial,
      }),
    },
  ];
}

catalogTable(
  2600,
  "pg_aggregate",
  `aggfnoid regproc, aggkind char, aggnumdirectargs int2, aggtransfn regproc, aggfinalfn regproc,
  aggcombinefn regproc, aggserialfn regproc, aggdeserialfn regproc, aggmtransfn regproc, aggminvtransfn regproc,
  aggmfinalfn regproc, aggfinalextra bool, aggmfinalextra bool, aggfinalmodify char, aggmfinalmodify char,
  aggsortop oid, aggtranstype oid, aggtransspace int4, aggmtranstype oid, aggmtransspace int4, agginitval text,
  aggminitval text`,
  (database) => [
    ...builtInFunctions().flatMap(builtInAggregateRows),
    ...database.all("function").flatMap(userAggregateRows),
  ],
);

catalogTable(
  2612,
  "pg_language",
  "oid, lanname, lanowner oid, lanispl bool, lanpltrusted bool, lanplcallfoid oid, laninline oid, lanvalidator oid, lanacl _aclitem",
  ({ scope }) =>
    [...LANGUAGES].map(([lanname, oid]) => ({
      oid,
      lanname,
      lanowner: SUPERUSER_OID,
      lanispl: lanname === "plpgsql",
      lanpltrusted: lanname !== "internal",
      lanacl: builtInAclColumn(scope, builtInLanguage(lanname)),
    })),
);
