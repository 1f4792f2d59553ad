-- Sums, products and keys stay exact past 2^53, where doubles stop being so.
exec
CREATE TABLE big AS SELECT g AS id, 9007199254740000 + g AS n, (g * 12345678.91)::numeric(15,2) AS price FROM generate_series(1, 2000) g
----

query
SELECT sum(n), sum(-n), avg(n), count(DISTINCT n), sum(price * price), sum(id * 0 * -1) FROM big
----
sum | sum | avg | count | sum | sum
18014398509482001000 | -18014398509482001000 | 9007199254741000.5000 | 2000 | 406746983044276988782462.7000 | 0

query
SELECT count(*) FROM big a JOIN big b ON a.n = b.n + 1
----
count
1999

query
SELECT n FROM big ORDER BY n DESC LIMIT 2 OFFSET 1006
----
n
9007199254740994
9007199254740993

query
SELECT max(n * id) FROM big
----
ERROR 22003: bigint out of range

query
SELECT max(id * id * id) FROM big
----
ERROR 22003: integer out of range

query
SELECT sum(n), count(n) FROM big WHERE id < 0
----
sum | count
NULL | 0

-- A quotient that is only rounded is computed at that scale, unless rounding twice could give another answer.
query
SELECT round(a / b, 2) AS two, round(a / b, 0) AS none
FROM (VALUES (1, 8.0), (-1, 8), (2, 3), (4999999999999999, 9999999999999999.0), (1e20, 3), ('NaN', 1)) AS pairs (a, b)
----
two | none
0.13 | 0
-0.13 | 0
0.67 | 1
0.50 | 0
33333333333333333333.00 | 33333333333333333333
NaN | NaN
