import type { TypeDefinition, TypeShape } from "../../../sql/catalog/definitions.js";
import type { Task } from "../../../sql/tasks/task.js";
import type { Ddl } from "../context.js";
import { claimTypeName, type Placement } from "../naming.js";

export type ShapeOf<Kind extends TypeShape["kind"]> = Extract<TypeShape, { kind: Kind }>;

export function* putType(
  ddl: Ddl,
  { parent, name }: Placement,
  shape: TypeShape,
  more?: Pick<TypeDefinition, "owner" | "bundle">,
): Task<TypeDefinition> {
  claimTypeName(ddl, { parent, name });
  const oids = { oid: yield* ddl.newId(), arrayOid: yield* ddl.newId() };
  return ddl.put({ kind: "type", ...oids, parent, name, owner: ddl.userOid, shape, ...more });
}
