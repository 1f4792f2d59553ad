// CREATE DATABASE … TEMPLATE: copies every object under new OIDs, and every row into new layouts.
import type { DefaultPrivileges } from "../../sql/access/definitions.js";
import type { CatalogObject, DatabaseDefinition, TableDefinition } from "../../sql/catalog/definitions.js";
import { objectsInDatabase } from "../../sql/catalog/dependencies.js";
import { secondaryIndexesOf } from "../../sql/catalog/tables.js";
import { typeOf, typeOwnerWithOid, type TypeOwner } from "../../sql/catalog/user-types.js";
import { SqlType } from "../../sql/core/type.js";
import type { Task } from "../../sql/tasks/task.js";
import { arrayOf } from "../../sql/types/array.js";
import type { Ddl } from "./context.js";
import { isTemporarySchema } from "./naming.js";
import { allColumnsOf, copyRows, planRows } from "./rows.js";
import { withRelationOids } from "./text/stored-names.js";
import { mapStoredSql } from "./text/stored-sql.js";

/** The fields under which a definition declares an id of its own, as opposed to referring to one. */
const DECLARING_FIELDS =
  /^(oid|arrayOid|rowTypeOid|rowArrayTypeOid|relationOid|constraintOid|counterId|keyspace)$/;
/** The fields whose numbers can be as large as ids, but are none. */
const OTHER_NUMBERS = new Set(["typmod", "rank", "missing", "bound", "retentionMicros", "cost", "rows"]);

const isPlainData = (value: unknown): value is object =>
  Array.isArray(value) || (value as object | undefined)?.constructor === Object;

function collectIds(value: unknown, ids: Set<number>): void {
  if (!isPlainData(value)) return;
  for (const [field, part] of Object.entries(value)) {
    const isLayoutId = field === "id" && "keyspace" in value;
    if (typeof part === "number" && (isLayoutId || DECLARING_FIELDS.test(field))) ids.add(part);
    else if (!OTHER_NUMBERS.has(field)) collectIds(part, ids);
  }
}

/** All ids come from one counter, so any number in a definition that equals one of the template's is that id. */
class Renumbering {
  readonly #copies = new Map<number, CatalogObject>();

  constructor(
    private readonly ddl: Ddl,
    private readonly ids: ReadonlyMap<number, number>,
  ) {}

  copyOf<Definition extends CatalogObject>(object: Definition): Definition {
    let copy = this.#copies.get(object.oid);
    if (!copy) {
      copy = mapStoredSql(this.#renumber(object) as CatalogObject, (sql, form) =>
        withRelationOids(sql, form, this.ids),
      );
      this.#copies.set(object.oid, copy);
    }
    return copy as Definition;
  }

  #renumber(value: unknown): unknown {
    if (typeof value === "number") return this.ids.get(value) ?? value;
    if (value instanceof SqlType) return this.#type(value as SqlType);
    if (Array.isArray(value)) return value.map((item) => this.#renumber(item));
    if (!isPlainData(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([field, part]) => [
        field,
        OTHER_NUMBERS.has(field) ? part : this.#renumber(part),
      ]),
    );
  }

  #type(type: SqlType): SqlType {
    const owner: TypeOwner | undefined = typeOwnerWithOid(this.ddl.catalog, type.oid);
    if (!owner) return type;
    const copy = typeOf(this.copyOf(owner));
    return type.element ? arrayOf(copy) : copy;
  }
}

function* copyTable(ddl: Ddl, table: TableDefinition, renumbering: Renumbering): Task {
  yield* copyRows(ddl, yield* planRows(ddl, table, allColumnsOf(table)), renumbering.copyOf(table).layout);
  for (const index of secondaryIndexesOf(ddl.catalog, table)) {
    const rows = yield* planRows(ddl, table, index.secondary.sources, index.predicateSql);
    yield* copyRows(ddl, rows, renumbering.copyOf(index).secondary.layout);
  }
}

/** Roles hold these, for each database. */
function* copyDefaultPrivileges(
  ddl: Ddl,
  templateOid: number,
  database: number,
  ids: ReadonlyMap<number, number>,
): Task {
  for (const role of ddl.catalog.list("role", 0)) {
    const entries = role.defaultPrivileges ?? [];
    const copies: DefaultPrivileges[] = [];
    for (const entry of entries.filter((each) => each.database === templateOid))
      copies.push({
        ...entry,
        oid: yield* ddl.newId(),
        database,
        schema: entry.schema && ids.get(entry.schema),
      });
    if (copies.length > 0) ddl.put({ ...role, defaultPrivileges: [...entries, ...copies] });
  }
}

export function* copyDatabase(ddl: Ddl, template: DatabaseDefinition, copyOid: number): Task {
  const objects = objectsInDatabase(ddl.catalog, template.oid).filter(
    (object) =>
      object.kind === "extension" ||
      object.kind === "cast" ||
      object.kind === "server" ||
      object.kind === "change stream" ||
      !isTemporarySchema(ddl, object.kind === "schema" ? object.oid : object.parent),
  );
  for (const { oid } of objects) yield* ddl.lock(oid, "share");
  const oldIds = new Set<number>();
  collectIds(objects, oldIds);
  const ids = new Map<number, number>();
  for (const id of [...oldIds].sort((a, b) => a - b)) ids.set(id, yield* ddl.newId());
  const renumbering = new Renumbering(ddl, ids);
  // The first databases' OIDs are as small as column numbers, so a database's is not among the ids.
  for (const object of objects) {
    const copy = renumbering.copyOf(object);
    ddl.put(object.parent === template.oid ? { ...copy, parent: copyOid } : copy);
  }
  yield* copyDefaultPrivileges(ddl, template.oid, copyOid, ids);
  ddl.databaseOid = template.oid;
  const { sequences } = ddl.session.engine;
  for (const object of objects) {
    if (object.kind === "table") yield* copyTable(ddl, object, renumbering);
    if (object.kind !== "sequence") continue;
    const { lastValue, isCalled } = yield* sequences.state(object);
    yield* sequences.set(renumbering.copyOf(object), lastValue, isCalled);
  }
}
