query types
SELECT 1::int2 + 1::int2 AS small, 1::int2 + 1 AS middle, 1 + 1::int8 AS large, 7 / -2 AS quotient,
  -4 % 2 AS remainder, 0 * -3 AS zero
----
small:int2 | middle:int4 | large:int8 | quotient:int4 | remainder:int4 | zero:int4
2 | 2 | 2 | -3 | 0 | 0

query
SELECT 9007199254740991 + 2 AS past_safe, 9007199254740993 - 2 AS back,
  3037000499 * 3037000499 AS product
----
past_safe | back | product
9007199254740993 | 9007199254740991 | 9223372030926249001

query
SELECT 32767::int2 + 1::int2
----
ERROR 22003: smallint out of range

query
SELECT (-2147483647 - 1) / -1
----
ERROR 22003: integer out of range

query
SELECT 9223372036854775807 + 1
----
ERROR 22003: bigint out of range

query
SELECT 5 % 0
----
ERROR 22012: division by zero

query
SELECT ' -0x7F '::int, '1_000'::int, '0b101'::int2, '+12'::int8
----
int4 | int4 | int2 | int8
-127 | 1000 | 5 | 12

query
SELECT '1__0'::int
----
ERROR 22P02: invalid input syntax for type integer: "1__0"

query
SELECT '40000'::int2
----
ERROR 22003: value "40000" is out of range for type smallint

query
SELECT 2.5::int AS away, 2.5::float8::int AS even, (-0.4)::float8::int AS zero, 258::bytea AS bytes,
  '\xffff'::bytea::int2 AS minus_one
----
away | even | zero | bytes | minus_one
3 | 2 | 0 | \x00000102 | -1

query
SELECT 6 & 3 AS a, 6 | 3 AS o, 6 # 3 AS x, ~6 AS n, 1 << 31 AS wraps, 1::int8 << 62 AS wide,
  to_hex(-1) AS hex, gcd(12, -18), lcm(4, 6)
----
a | o | x | n | wraps | wide | hex | gcd | lcm
2 | 7 | 5 | -7 | -2147483648 | 4611686018427387904 | ffffffff | 6 | 12

query
SELECT generate_series(9223372036854775804, 9223372036854775807, 2) AS n
----
n
9223372036854775804
9223372036854775806

query
SELECT generate_series(1, 3, 0)
----
ERROR 22023: step size cannot equal zero
