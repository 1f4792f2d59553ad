// The array type of any element type. As in PostgreSQL, the number of dimensions belongs to the value.
import { formatArray, parseArray } from "../arrays/literal.js";
import {
  checkMemberOid,
  compareMembers,
  encodeMemberKey,
  END_OF_MEMBERS,
  MemberReader,
  MemberWriter,
  type MemberOrdering,
} from "../arrays/members.js";
import {
  checkDimensionCount,
  checkedElementCount,
  shapedArray,
  withElements,
  type SqlArray,
} from "../arrays/value.js";
import { pushPiece } from "../core/heap.js";
import { defineTypeConstructor, type Modifier, type Ordering, type SqlType } from "../core/type.js";
import type { Value } from "../core/value.js";
import { encodeIntegerKey } from "../data/key.js";
import { invalidBinary } from "./value-errors.js";

export { EMPTY_ARRAY, makeArray, stackArrays, withElements, type SqlArray } from "../arrays/value.js";

/** What orders arrays with equal elements. */
const shapeOf = (array: SqlArray): number[] => [
  array.dimensions.length,
  ...array.dimensions,
  ...array.lowerBounds,
];

function arrayOrdering(ordering: MemberOrdering): Ordering<SqlArray> {
  function encodeKey(array: SqlArray): string {
    let key = "";
    for (const element of array.elements) key += encodeMemberKey(ordering, element);
    return key + END_OF_MEMBERS + shapeOf(array).map(encodeIntegerKey).join("");
  }
  function compare(left: SqlArray, right: SqlArray): number {
    const shared = Math.min(left.elements.length, right.elements.length);
    for (let index = 0; index < shared; index++) {
      const order = compareMembers(ordering, left.elements[index], right.elements[index]);
      if (order !== 0) return order;
    }
    if (left.elements.length !== right.elements.length) return left.elements.length - right.elements.length;
    const rightShape = shapeOf(right);
    return shapeOf(left).reduce((order, number, index) => order || number - rightShape[index], 0);
  }
  return { compare, encodeKey, hashKey: encodeKey };
}

function arrayModifier(modifier: Modifier<NonNullable<Value>>): Modifier<SqlArray> {
  return {
    parse: (numbers) => modifier.parse(numbers),
    format: (typmod) => `${modifier.format(typmod)}[]`,
    apply: (array, typmod, explicit) =>
      withElements(
        array,
        array.elements.map((value) => (value === null ? null : modifier.apply(value, typmod, explicit))),
      ),
  };
}

function receiveArray(element: SqlType, bytes: Buffer): SqlArray {
  const reader = new MemberReader(bytes);
  const dimensionCount = reader.int32();
  if (dimensionCount < 0) throw invalidBinary(`invalid number of dimensions: ${dimensionCount}`);
  checkDimensionCount(dimensionCount);
  if (reader.int32() >>> 1 !== 0) throw invalidBinary("invalid array flags");
  checkMemberOid(reader.int32(), element);
  const dimensions: number[] = [];
  const lowerBounds: number[] = [];
  for (let axis = 0; axis < dimensionCount; axis++) {
    dimensions.push(reader.int32());
    lowerBounds.push(reader.int32());
  }
  const elements: Value[] = [];
  const count = checkedElementCount(dimensions, lowerBounds);
  while (elements.length < count) pushPiece(elements, reader.member(element));
  reader.finish();
  return shapedArray(dimensions, lowerBounds, elements);
}

function sendArray(element: SqlType, array: SqlArray): Buffer {
  const writer = new MemberWriter();
  writer.int32(array.dimensions.length);
  writer.int32(array.elements.includes(null) ? 1 : 0);
  writer.int32(element.oid);
  for (const [axis, extent] of array.dimensions.entries()) {
    writer.int32(extent);
    writer.int32(array.lowerBounds[axis]);
  }
  for (const value of array.elements) writer.member(element, value);
  return writer.finish();
}

const constructArrayType = defineTypeConstructor<[SqlType], SqlArray>("array", (element) => ({
  oid: element.arrayOid,
  arrayOid: 0,
  name: `_${element.name}`,
  displayName: `${element.displayName}[]`,
  category: "A",
  representation: "object",
  textIo: element.textIo,
  element,
  parse: (text, environment) => parseArray(text, (item) => element.parse(item, environment)),
  format: (array, environment) => formatArray(array, (value) => element.format(value, environment)),
  receive: (bytes) => receiveArray(element, bytes),
  send: (array) => sendArray(element, array),
  ordering: element.ordering && arrayOrdering(element.ordering),
  modifier: element.modifier && arrayModifier(element.modifier),
}));

/** Saves the constructor's serializing of the element type on each use. */
const arrayTypes = new Map<SqlType, SqlType<SqlArray>>();

export function arrayOf(element: SqlType): SqlType<SqlArray> {
  let type = arrayTypes.get(element);
  if (!type) arrayTypes.set(element, (type = constructArrayType(element)));
  return type;
}
