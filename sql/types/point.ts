// point, the one geometric type.

import { DEFAULT_ENVIRONMENT } from "../core/environment.js";
import { SqlError, SqlState } from "../core/errors.js";
import { scalar } from "../core/function.js";
import { defineType } from "../core/type.js";
import { operator, pure } from "../functions/declare.js";
import { bool } from "./boolean.js";
import { float8 } from "./float.js";
import { int4 } from "./integer.js";
import { divisionByZero, expectLength, invalidInput } from "./value-errors.js";

interface Point {
  readonly x: number;
  readonly y: number;
}

function parse(text: string): Point {
  const trimmed = text.trim();
  const parts = (trimmed.startsWith("(") && trimmed.endsWith(")") ? trimmed.slice(1, -1) : trimmed).split(
    ",",
  );
  try {
    const [x, y] = parts.map((part) => float8.parse(part, DEFAULT_ENVIRONMENT));
    if (parts.length === 2) return { x, y };
  } catch (error) {
    if (!(error instanceof SqlError) || error.code !== SqlState.invalidTextRepresentation) throw error;
  }
  throw invalidInput("point", text);
}

export const point = defineType<Point>({
  oid: 600,
  arrayOid: 1017,
  name: "point",
  category: "G",
  length: 16,
  representation: "object",
  textIo: float8.textIo,
  parse,
  format: ({ x, y }, environment) => `(${float8.format(x, environment)},${float8.format(y, environment)})`,
  receive: (bytes) => ({ x: expectLength(bytes, 16).readDoubleBE(0), y: bytes.readDoubleBE(8) }),
  send: ({ x, y }) => Buffer.concat([float8.send(x), float8.send(y)]),
});

/** Coordinates that differ by no more count as equal. */
const TOLERANCE = 1e-6;

const isNear = (a: number, b: number): boolean => Object.is(a, b) || Math.abs(a - b) <= TOLERANCE;
const isBelow = (a: number, b: number): boolean => a + TOLERANCE < b;
const isSame = (a: Point, b: Point): boolean => isNear(a.x, b.x) && isNear(a.y, b.y);
const both = [point, point] as const;

pure("point", [float8, float8], point, (x, y) => ({ x, y }));
operator("<->", "point_distance", both, float8, (a, b) => Math.hypot(a.x - b.x, a.y - b.y));
operator("~=", "point_eq", both, bool, isSame);
operator("<>", "point_ne", both, bool, (a, b) => !isSame(a, b));
operator("<<", "point_left", both, bool, (a, b) => isBelow(a.x, b.x));
operator(">>", "point_right", both, bool, (a, b) => isBelow(b.x, a.x));
operator("<<|", "point_below", both, bool, (a, b) => isBelow(a.y, b.y));
operator("|>>", "point_above", both, bool, (a, b) => isBelow(b.y, a.y));
operator("?-", "point_horiz", both, bool, (a, b) => isNear(a.y, b.y));
operator("?|", "point_vert", both, bool, (a, b) => isNear(a.x, b.x));

// Points multiply and divide as complex numbers do.
operator("+", "point_add", both, point, (a, b) => ({ x: a.x + b.x, y: a.y + b.y }));
operator("-", "point_sub", both, point, (a, b) => ({ x: a.x - b.x, y: a.y - b.y }));
operator("*", "point_mul", both, point, (a, b) => ({ x: a.x * b.x - a.y * b.y, y: a.x * b.y + a.y * b.x }));
operator("/", "point_div", both, point, (a, b) => {
  const norm = b.x * b.x + b.y * b.y;
  if (norm === 0) throw divisionByZero();
  return { x: (a.x * b.x + a.y * b.y) / norm, y: (a.y * b.x - a.x * b.y) / norm };
});

/** `p[0]` and `p[1]`. */
export const pointCoordinate = scalar({
  schema: "internal",
  name: "point_coordinate",
  args: [point, int4],
  returns: float8,
  run: ({ x, y }, axis) => [x, y][axis] ?? null,
});

export const assignCoordinate = scalar({
  schema: "internal",
  name: "point_assign",
  args: [point, int4, float8],
  returns: point,
  strict: false,
  run(whole, axis, value) {
    if (axis !== 0 && axis !== 1)
      throw new SqlError(SqlState.arraySubscriptError, "array subscript out of range");
    return whole && value !== null ? { ...whole, [axis === 0 ? "x" : "y"]: value } : whole;
  },
});
