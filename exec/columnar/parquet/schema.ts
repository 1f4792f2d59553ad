// A Parquet file's schema as SQL columns, each stored in one or more leaves.
import type { SchemaElement, SchemaTree } from "hyparquet";
import type { Field } from "../../../sql/core/type.js";
import { columnName, fieldName } from "../file.js";
import { checkLimit, expectIntact, MAX_FIELDS, MAX_NESTING, sizeOf } from "../limits.js";
import { unreadable, type Scalar } from "../scalars.js";
import { typeOfShape, type Shape } from "../shapes.js";
import { leafScalar } from "./leaf-types.js";

export interface Leaf {
  /** Among each row group's column chunks. */
  readonly index: number;
  /** Its path in `ParquetColumn.tree`. */
  readonly key: string;
  readonly element: SchemaElement;
  readonly scalar: Scalar;
  /** The definition level of a value that is there. */
  readonly maxDefinition: number;
  /** For each list that it is in, outermost first, the definition level at which that list is not empty. */
  readonly listDefinitions: readonly number[];
}

export interface ParquetColumn extends Field {
  readonly shape: Shape;
  readonly leaves: readonly Leaf[];
  /** For the library to assemble rows by. It has positions for names and no annotations, so values fit `shape`. */
  readonly tree: SchemaTree;
}

interface Parsed {
  readonly element: SchemaElement;
  readonly children: readonly Parsed[];
  readonly tree: SchemaTree;
  readonly leaves: readonly Leaf[];
}

type Levels = Pick<Leaf, "maxDefinition" | "listDefinitions">;

const annotationOf = (element: SchemaElement): string | undefined =>
  element.logical_type?.type ?? element.converted_type;
const isRepeated = ({ element }: Parsed): boolean => element.repetition_type === "REPEATED";

class SchemaParser {
  #nextElement = 0;
  #nextLeaf = 0;

  constructor(readonly elements: readonly SchemaElement[]) {}

  #take(): SchemaElement {
    expectIntact(this.#nextElement < this.elements.length, "its schema ends too early");
    const element = this.elements[this.#nextElement++];
    expectIntact(typeof (element.name ?? "") === "string", "a column's name is not text");
    return element;
  }

  columns(): Parsed[] {
    const columns = this.#children(this.#take(), [], { maxDefinition: 0, listDefinitions: [] });
    expectIntact(this.#nextElement === this.elements.length, "its schema has fields of no column");
    return columns;
  }

  #children(parent: SchemaElement, path: readonly string[], levels: Levels): Parsed[] {
    const children: Parsed[] = [];
    while (children.length < sizeOf(parent.num_children ?? 0))
      children.push(this.#node([...path, String(children.length)], levels));
    return children;
  }

  #node(path: string[], outer: Levels): Parsed {
    checkLimit(path.length, MAX_NESTING, "levels of nesting");
    const element = this.#take();
    const { repetition_type: repetition } = element;
    expectIntact(["REQUIRED", "OPTIONAL", "REPEATED"].includes(repetition!), "a column has no repetition");
    const maxDefinition = outer.maxDefinition + (repetition === "REQUIRED" ? 0 : 1);
    const listDefinitions = outer.listDefinitions.concat(repetition === "REPEATED" ? maxDefinition : []);
    const levels = { maxDefinition, listDefinitions };
    const children = this.#children(element, path, levels);
    const leaves =
      children.length > 0
        ? children.flatMap((child) => child.leaves)
        : [{ index: this.#nextLeaf++, key: path.join("."), element, scalar: leafScalar(element), ...levels }];
    const bare = { name: path.at(-1)!, repetition_type: repetition };
    const tree = { element: bare, path, count: 0, children: children.map((child) => child.tree) };
    const isVariant = annotationOf(element) === "VARIANT";
    const refused = (leaf: Leaf): Leaf => ({ ...leaf, scalar: unreadable("a Parquet variant") });
    return { element, children, tree, leaves: isVariant ? leaves.map(refused) : leaves };
  }
}

/** Of what a LIST or MAP group repeats. Older writers left out the group around a list's element. */
function collectionShape(group: Parsed, repeated: Parsed): Shape {
  const [first, second] = repeated.children;
  if (annotationOf(group.element) !== "LIST" && repeated.children.length === 2)
    return { kind: "map", key: shapeOf(first), value: shapeOf(second) };
  const isElement = ["array", `${group.element.name}_tuple`].includes(repeated.element.name);
  if (repeated.children.length !== 1 || isElement) return shapeOf(repeated);
  return { kind: "list", element: { kind: "wrapper", content: shapeOf(first) } };
}

function shapeOfOne(node: Parsed): Shape {
  const { element, children, leaves } = node;
  if (children.length === 0) return leaves[0].scalar;
  const isCollection = ["LIST", "MAP", "MAP_KEY_VALUE"].includes(annotationOf(element)!);
  if (isCollection && children.length === 1 && isRepeated(children[0]))
    return { kind: "wrapper", content: collectionShape(node, children[0]) };
  const names = children.map((child) => fieldName(child.element.name));
  return { kind: "struct", names, fields: children.map(shapeOf) };
}

const shapeOf = (node: Parsed): Shape =>
  isRepeated(node) ? { kind: "list", element: shapeOfOne(node) } : shapeOfOne(node);

export function columnsOfSchema(elements: readonly SchemaElement[]): ParquetColumn[] {
  checkLimit(elements.length - 1, MAX_FIELDS, "fields");
  return new SchemaParser(elements).columns().map((node, position) => {
    const shape = shapeOf(node);
    const { leaves, tree } = node;
    return { name: columnName(node.element.name, position), ...typeOfShape(shape), shape, leaves, tree };
  });
}
