query
WITH a AS (SELECT 1 AS n), b (m) AS (SELECT n + 1 FROM a) SELECT * FROM a, b, (WITH a AS (SELECT 5) TABLE a) s
----
n | m | ?column?
1 | 2 | 5

query
WITH r AS (SELECT random() AS x) SELECT (SELECT x FROM r) = (SELECT x FROM r)
----
?column?
t

query
WITH RECURSIVE total AS (SELECT sum(n) FROM up), up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 4) TABLE total
----
sum
10

query
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM t) TABLE t
----
ERROR 42804: recursive query "t" column 1 has type integer in non-recursive term but type numeric overall

query
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT a.n FROM t a, t b) TABLE t
----
ERROR 42P19: recursive reference to query "t" must not appear more than once

query
WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT max(n) FROM t) TABLE t
----
ERROR 42P19: aggregate functions are not allowed in a recursive query's recursive term

exec
CREATE TABLE road (here int, there int); INSERT INTO road VALUES (1, 2), (2, 3), (3, 1), (1, 4)
----

query
WITH RECURSIVE trip (town) AS (SELECT 1 UNION ALL SELECT there FROM trip JOIN road ON here = town)
  SEARCH BREADTH FIRST BY town SET step CYCLE town SET looped USING route
SELECT * FROM trip ORDER BY step
----
town | step | looped | route
1 | (0,1) | f | {(1)}
2 | (1,2) | f | {(1),(2)}
4 | (1,4) | f | {(1),(4)}
3 | (2,3) | f | {(1),(2),(3)}
1 | (3,1) | t | {(1),(2),(3),(1)}

query
WITH gone AS (DELETE FROM road WHERE here = 1 RETURNING there) SELECT sum(there), (SELECT count(*) FROM road) FROM gone
----
sum | count
6 | 4

query
SELECT (WITH gone AS (DELETE FROM road RETURNING 1) TABLE gone)
----
ERROR 0A000: WITH clause containing a data-modifying statement must be at the top level
