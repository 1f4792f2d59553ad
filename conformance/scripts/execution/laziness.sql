-- What SQL does not evaluate raises no error.
exec
CREATE TABLE t AS SELECT g AS id, g % 3 AS divisor, (ARRAY['1', '2', 'x'])[g % 3 + 1] AS digits FROM generate_series(1, 3000) g
----

query
SELECT sum(CASE WHEN divisor <> 0 THEN 6 / divisor END), sum(coalesce(id, 1 / divisor)) FROM t
----
sum | sum
9000 | 4501500

query
SELECT sum(digits::int) FILTER (WHERE divisor <> 2) FROM t
----
sum
3000

query
SELECT 6 / (3 - g) FROM generate_series(1, 1000) g LIMIT 2
----
?column?
3
6

exec
CREATE SEQUENCE counter
----

query
SELECT nextval('counter') FROM generate_series(1, 1000) LIMIT 2
----
nextval
1
2

query
SELECT count(CASE WHEN id % 1000 = 0 THEN nextval('counter') END), currval('counter') FROM t
----
count | currval
3 | 5

query
WITH RECURSIVE endless (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless) SELECT n FROM endless LIMIT 2 OFFSET 3
----
n
4
5
