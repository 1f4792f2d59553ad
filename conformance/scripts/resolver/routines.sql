exec
CREATE TABLE tally (n int);
CREATE FUNCTION scaled(x int, factor int DEFAULT 2) RETURNS int LANGUAGE sql IMMUTABLE STRICT AS 'SELECT coalesce(x, 0) * factor';
CREATE FUNCTION halves(x int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT x / 2, x - x / 2';
CREATE FUNCTION upto(int) RETURNS TABLE (n int) LANGUAGE sql AS 'SELECT generate_series(1, $1)';
CREATE FUNCTION head(VARIADIC items anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT items[1]';
CREATE FUNCTION bump() RETURNS bigint LANGUAGE sql AS 'INSERT INTO tally VALUES (1); SELECT count(*) FROM tally';
CREATE FUNCTION steps(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n = 0 THEN 0 ELSE 1 + steps(n - 1) END'
----

query types
SELECT scaled(4), scaled(factor => 3, x => 1), scaled(NULL), head(1.5, 2.5), head(VARIADIC ARRAY['a']), steps(20)
----
scaled:int4 | scaled:int4 | scaled:int4 | head:numeric | head:text | steps:int4
8 | 3 | NULL | 1.5 | a | 20

query
SELECT halves(5), * FROM halves(7), upto(2)
----
halves | low | high | n
(2,3) | 3 | 4 | 1
(2,3) | 3 | 4 | 2

-- A volatile function sees what it has written, and its caller does not.
query
SELECT bump(), (SELECT count(*) FROM tally) FROM upto(2)
----
bump | count
1 | 0
2 | 0

query
SELECT steps(-1) > 0 AS "runs away"
----
ERROR 54001: stack depth limit exceeded

exec
CREATE FUNCTION wrong() RETURNS int LANGUAGE sql AS 'SELECT 1, 2'
----
ERROR 42P13: return type mismatch in function declared to return integer

exec
CREATE DOMAIN score AS int NOT NULL CHECK (VALUE BETWEEN 0 AND 10); CREATE TYPE entry AS (who text, points score)
----

query
SELECT 3::score + 1, ROW('a', 4)::entry, '{1,2}'::score[]
----
?column? | row | score
4 | (a,4) | {1,2}

query
SELECT 11::score
----
ERROR 23514: value for domain score violates check constraint "score_check"

query
SELECT NULL::score
----
ERROR 23502: domain score does not allow null values

query
SELECT '(a,12)'::entry
----
ERROR 23514: value for domain score violates check constraint "score_check"
