-- A set-returning SQL function in FROM gives the same answers whether it is inlined or called.
exec
CREATE TABLE items (id int PRIMARY KEY, gone int, owner text, price numeric(6,2));
ALTER TABLE items DROP gone;
INSERT INTO items SELECT n, 'o' || n % 3, n / 4.0 FROM generate_series(1, 300) n;
CREATE FUNCTION owned(owner text) RETURNS SETOF items STABLE LANGUAGE sql
  AS 'SELECT * FROM items WHERE owner = owned.owner';
CREATE FUNCTION dearest(n int) RETURNS TABLE (id bigint, price int) STABLE LANGUAGE sql
  AS 'SELECT id, price FROM items WHERE id <= n ORDER BY price DESC LIMIT 3';
CREATE FUNCTION descending() RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT id FROM items ORDER BY id DESC';
CREATE FUNCTION totals(extra int) RETURNS TABLE (owner text, total bigint, extra int) STABLE LANGUAGE sql
  AS 'SELECT owner, sum(id + $1) + sum($1), $1 FROM items GROUP BY owner';
CREATE FUNCTION twice(anyelement) RETURNS SETOF anyelement IMMUTABLE LANGUAGE sql AS 'SELECT $1 UNION ALL SELECT $1';
CREATE FUNCTION whole() RETURNS SETOF items STABLE LANGUAGE sql AS 'SELECT items FROM items WHERE id = 1';
CREATE FUNCTION pairs() RETURNS SETOF record STABLE LANGUAGE sql AS 'SELECT id, id FROM items WHERE id = 2';
CREATE FUNCTION countdown(n int) RETURNS SETOF int STABLE LANGUAGE plpgsql AS 'BEGIN END';
CREATE OR REPLACE FUNCTION countdown(n int) RETURNS SETOF int STABLE LANGUAGE sql
  AS 'SELECT n UNION ALL SELECT countdown(n - 1) WHERE n > 1'
----

query only=process
EXPLAIN (COSTS off) SELECT price FROM owned('o1') WHERE id = 7
----
QUERY PLAN
DistributedUnion items  shards: id = 7
  Scan items  seek: id = 7  filter: owner = 'o1'

query
SELECT o, pg_typeof(o), o.* FROM owned('o1') o WHERE id = 7
----
o | pg_typeof | id | owner | price
(7,o1,1.75) | items | 7 | o1 | 1.75

query types
SELECT * FROM dearest(20) WHERE id <> 19
----
id:int8 | price:int4
20 | 5
18 | 5

query
SELECT * FROM descending() d WHERE d < 4
----
d
3
2
1

query
SELECT n, t.* FROM generate_series(0, 1) n, totals(n) t WHERE owner = 'o0' ORDER BY n
----
n | owner | total | extra
0 | o0 | 15150 | 0
1 | o0 | 15350 | 1

query
SELECT n, d.id FROM generate_series(0, 2) n LEFT JOIN dearest(n) d ON true ORDER BY 1, 2
----
n | id
0 | NULL
1 | 1
2 | 1
2 | 2

query
SELECT owner, (SELECT count(*) FROM owned(i.owner)), (SELECT max(id) FROM dearest(min(i.id))) FROM items i GROUP BY owner ORDER BY 1
----
owner | count | max
o0 | 100 | 3
o1 | 100 | 1
o2 | 100 | 2

query
SELECT * FROM twice('a'::text) a, twice(NULL::int) b, whole(), pairs() AS (x int, y int)
----
a | b | id | owner | price | x | y
a | NULL | 1 | o1 | 0.25 | 2 | 2
a | NULL | 1 | o1 | 0.25 | 2 | 2
a | NULL | 1 | o1 | 0.25 | 2 | 2
a | NULL | 1 | o1 | 0.25 | 2 | 2

query
SELECT count(DISTINCT r) FROM twice(random()) r
----
count
1

query
SELECT * FROM countdown(3)
----
countdown
3
2
1

-- The caller's WITH does not hide the function's table.
query
WITH items AS (SELECT 1 AS id) SELECT count(*) FROM owned('o1')
----
count
100

exec
CREATE FUNCTION deletes() RETURNS SETOF int STABLE LANGUAGE sql AS 'WITH d AS (DELETE FROM items RETURNING id) SELECT * FROM d'
----

query only=spandrel
SELECT * FROM deletes()
----
ERROR 0A000: SELECT FOR UPDATE is not allowed in a non-volatile function

-- A prepared statement follows a new body, and the search path.
exec
CREATE SCHEMA tenant;
CREATE TABLE tenant.items AS SELECT * FROM items WHERE id < 3;
CREATE VIEW through AS SELECT count(*) FROM descending();
PREPARE counted AS SELECT count(*) AS direct, (TABLE through) AS viewed FROM descending()
----

query
EXECUTE counted
----
direct | viewed
300 | 300

exec
CREATE OR REPLACE FUNCTION descending() RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT id FROM items WHERE id > 1'
----

query
EXECUTE counted
----
direct | viewed
299 | 299

exec
SET search_path = tenant, public
----

query
EXECUTE counted
----
direct | viewed
1 | 1

-- A definition depends on the function that it calls, and not on what that reads.
exec
CREATE FUNCTION outer_one() RETURNS bigint RETURN (SELECT count(*) FROM descending());
CREATE VIEW outer_view AS SELECT * FROM descending();
DROP TABLE tenant.items;
RESET search_path
----

-- The body needs the caller's privileges, and obeys policies.
exec
CREATE ROLE calls_functions;
SET ROLE calls_functions
----

query
SELECT count(*) FROM owned('o1')
----
ERROR 42501: permission denied for table items

exec
RESET ROLE;
GRANT SELECT ON items TO calls_functions;
ALTER TABLE items ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON items USING (id < 10);
REVOKE EXECUTE ON FUNCTION dearest FROM PUBLIC;
SET ROLE calls_functions
----

query
SELECT count(*) FROM owned('o1')
----
count
3

query
SELECT * FROM dearest(5)
----
ERROR 42501: permission denied for function dearest

exec
RESET ROLE;
DROP OWNED BY calls_functions;
DROP ROLE calls_functions
----
