// Prepared statements, from Parse messages and from PREPARE. The two share their names.
import type { Catalog } from "../../sql/catalog/catalog.js";
import { FIRST_USER_OID } from "../../sql/catalog/definitions.js";
import { typeWithOid } from "../../sql/catalog/user-types.js";
import { SqlError, SqlState } from "../../sql/core/errors.js";
import type { SqlType } from "../../sql/core/type.js";
import type { ResultField } from "./result.js";
import type { Description, Statement } from "./statement.js";

export interface Prepared extends Description {
  /** Undefined for an empty text. */
  readonly statement: Statement | undefined;
  readonly text: string;
  readonly fromSql: boolean;
  readonly preparedAt: number;
}

const isUsersType = ({ oid }: SqlType): boolean => oid >= FIRST_USER_OID;

export class PreparedStatements {
  readonly #named = new Map<string, Prepared>();
  #unnamed: Prepared | undefined;
  #unnamedAtMark: Prepared | undefined;
  #changesSinceMark: (readonly [name: string, before: Prepared | undefined])[] = [];

  find(name: string): Prepared | undefined {
    return name === "" ? this.#unnamed : this.#named.get(name);
  }

  expect(name: string): Prepared {
    const prepared = this.find(name);
    if (prepared) return prepared;
    const what = name === "" ? "unnamed prepared statement" : `prepared statement "${name}"`;
    throw new SqlError(SqlState.invalidSqlStatementName, `${what} does not exist`, {
      routine: "FetchPreparedStatement",
    });
  }

  /** For running it. A type that has changed since it was prepared reads parameters as it is now. */
  expectCurrent(name: string, catalog: Catalog): Prepared {
    const prepared = this.expect(name);
    if (!prepared.parameterTypes.some(isUsersType)) return prepared;
    const parameterTypes = prepared.parameterTypes.map(
      (type) => (isUsersType(type) && typeWithOid(catalog, type.oid)) || type,
    );
    return { ...prepared, parameterTypes };
  }

  add(name: string, prepared: Prepared): void {
    if (name !== "" && this.#named.has(name)) {
      throw new SqlError(SqlState.duplicatePreparedStatement, `prepared statement "${name}" already exists`);
    }
    this.#put(name, prepared);
  }

  remove(name: string): void {
    this.#put(name, undefined);
  }

  removeAll(): void {
    for (const name of this.#named.keys()) this.remove(name);
  }

  named(): Iterable<[string, Prepared]> {
    return this.#named;
  }

  /** A rollback leaves prepared statements alone, but a retry must find them as the first attempt did. */
  mark(): void {
    this.#unnamedAtMark = this.#unnamed;
    if (this.#changesSinceMark.length > 0) this.#changesSinceMark = [];
  }

  rewindToMark(): void {
    for (const [name, before] of this.#changesSinceMark.toReversed()) this.#put(name, before);
    this.#unnamed = this.#unnamedAtMark;
    this.mark();
  }

  #put(name: string, prepared: Prepared | undefined): void {
    if (name === "") {
      this.#unnamed = prepared;
      return;
    }
    this.#changesSinceMark.push([name, this.#named.get(name)]);
    if (prepared) this.#named.set(name, prepared);
    else this.#named.delete(name);
  }
}

function isSameField(left: ResultField, right: ResultField): boolean {
  return left.name === right.name && left.type.oid === right.type.oid && left.typmod === right.typmod;
}

export function sameFields(left: Description["fields"], right: Description["fields"]): boolean {
  if (left === right) return true;
  return (
    left !== undefined &&
    left.length === right?.length &&
    left.every((field, at) => isSameField(field, right[at]))
  );
}

/** The client decodes rows as it was told when it prepared the statement, so DDL must not change their shape. */
export function expectSameFields(promised: Description["fields"], actual: Description["fields"]): void {
  if (sameFields(promised, actual)) return;
  throw new SqlError(SqlState.featureNotSupported, "cached plan must not change result type", {
    routine: "RevalidateCachedQuery",
  });
}
