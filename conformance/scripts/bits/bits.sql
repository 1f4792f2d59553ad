query
SELECT X'A5' AS hex, B'1100' & B'1010' AS "and", B'1100' # B'1010' AS xor, ~B'10' AS "not",
  B'1011' << 2 AS shifted, B'1' || B'01' AS joined
----
hex | and | xor | not | shifted | joined
10100101 | 1000 | 0110 | 01 | 1100 | 101

query
SELECT (-3)::bit(5) AS from_integer, B'101'::int AS to_integer, X'FFFFFFFF'::int AS signed,
  B'101'::bit(5) AS padded, B'101'::varbit(2) AS cut
----
from_integer | to_integer | signed | padded | cut
11101 | 5 | -1 | 10100 | 10

query
SELECT substring(B'110010' FROM 2 FOR 3), position(B'01' IN B'110010'),
  overlay(B'0000' PLACING B'11' FROM 2), set_bit(B'000', 2, 1), bit_count(B'1101')
----
substring | position | overlay | set_bit | bit_count
100 | 4 | 0110 | 001 | 3

query
SELECT B'10' | B'1'
----
ERROR 22026: cannot OR bit strings of different sizes

exec
CREATE TABLE flags (exact bit(3), loose varbit(3))
----

query
INSERT INTO flags VALUES (B'10', B'10')
----
ERROR 22026: bit string length 2 does not match type bit(3)

query
INSERT INTO flags VALUES (B'101', B'1010')
----
ERROR 22001: bit string too long for type bit varying(3)
