-- `news()` gives the changes since the last `seen()`, in the order in which they come.
exec only=spandrel
CREATE TEMP TABLE mark AS SELECT now() AS at;
CREATE FUNCTION news(stream text DEFAULT 'feed')
RETURNS TABLE (txn bigint, tab text, op text, k jsonb, before jsonb, after jsonb) LANGUAGE sql AS $$
  SELECT dense_rank() OVER (ORDER BY transaction_id), table_name, operation, key, old_values, new_values
  FROM spandrel.changes(stream, (SELECT at FROM mark), now()) WITH ORDINALITY ORDER BY ordinality
$$;
CREATE PROCEDURE seen() LANGUAGE sql AS 'UPDATE mark SET at = now()'
----

exec only=spandrel
CREATE TABLE shop (id int PRIMARY KEY, name text UNIQUE, takings numeric(8, 2));
CREATE TABLE sale (id int, n int, total int, PRIMARY KEY (id, n)) INTERLEAVE IN PARENT shop ON DELETE CASCADE;
CREATE TABLE visit (id int PRIMARY KEY, shop text REFERENCES shop (name) ON UPDATE CASCADE ON DELETE SET NULL);
CREATE TABLE unwatched (id int PRIMARY KEY);
INSERT INTO shop VALUES (9, 'before', 0)
----

exec only=spandrel
SELECT spandrel.split('shop', 2)
----

exec only=nodes
SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = 'shop' AND start_key = '2'
----

query only=spandrel
CREATE CHANGE STREAM feed FOR shop, sale, visit
----
CREATE CHANGE STREAM

exec only=spandrel
INSERT INTO sale SELECT 9, 1, 5;
INSERT INTO shop VALUES (2, 'two', 2.5), (1, 'one', NULL);
INSERT INTO visit VALUES (1, 'one');
INSERT INTO unwatched VALUES (1)
----

exec only=spandrel
UPDATE shop SET name = 'first' WHERE id = 1
----

exec only=spandrel
DELETE FROM shop WHERE id IN (1, 9)
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | shop | INSERT | {"id": 1} | NULL | {"id": 1, "name": "one", "takings": null}
1 | shop | INSERT | {"id": 2} | NULL | {"id": 2, "name": "two", "takings": 2.50}
1 | sale | INSERT | {"n": 1, "id": 9} | NULL | {"n": 1, "id": 9, "total": 5}
1 | visit | INSERT | {"id": 1} | NULL | {"id": 1, "shop": "one"}
2 | shop | UPDATE | {"id": 1} | {"id": 1, "name": "one", "takings": null} | {"id": 1, "name": "first", "takings": null}
2 | visit | UPDATE | {"id": 1} | {"id": 1, "shop": "one"} | {"id": 1, "shop": "first"}
3 | shop | DELETE | {"id": 1} | {"id": 1, "name": "first", "takings": null} | NULL
3 | shop | DELETE | {"id": 9} | {"id": 9, "name": "before", "takings": 0.00} | NULL
3 | sale | DELETE | {"n": 1, "id": 9} | {"n": 1, "id": 9, "total": 5} | NULL
3 | visit | UPDATE | {"id": 1} | {"id": 1, "shop": "first"} | {"id": 1, "shop": null}

exec only=spandrel
CALL seen()
----

query types only=spandrel
SELECT * FROM spandrel.changes('feed', now(), now())
----
commit_timestamp:timestamptz | transaction_id:int8 | table_name:text | operation:text | key:jsonb | old_values:jsonb | new_values:jsonb

-- A transaction's changes to a row are one change, or none.
exec only=spandrel
BEGIN;
UPDATE shop SET takings = 3 WHERE id = 2;
UPDATE shop SET takings = 4 WHERE id = 2;
INSERT INTO shop VALUES (3, 'passing', 0), (4, 'four', 0);
DELETE FROM shop WHERE id = 3;
UPDATE shop SET takings = 1 WHERE id = 4;
DELETE FROM visit;
INSERT INTO visit VALUES (1, 'two');
SAVEPOINT s;
DELETE FROM shop;
ROLLBACK TO s;
COMMIT
----

exec only=spandrel
BEGIN; DELETE FROM shop; ROLLBACK
----

exec only=spandrel
INSERT INTO shop VALUES (5, 'five', 0), (2, 'again', 0)
----
ERROR 23505: duplicate key value violates unique constraint "shop_pkey"

exec only=spandrel
BEGIN; SELECT * FROM shop FOR UPDATE; COMMIT
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | shop | UPDATE | {"id": 2} | {"id": 2, "name": "two", "takings": 2.50} | {"id": 2, "name": "two", "takings": 4.00}
1 | shop | INSERT | {"id": 4} | NULL | {"id": 4, "name": "four", "takings": 1.00}
1 | visit | UPDATE | {"id": 1} | {"id": 1, "shop": null} | {"id": 1, "shop": "two"}

exec only=spandrel
CALL seen()
----

exec only=spandrel
UPDATE shop SET id = 0 WHERE id = 4
----

copy only=spandrel
COPY shop FROM STDIN (FORMAT csv)
5,five,5
----
COPY 1

exec only=spandrel
INSERT INTO shop VALUES (5, 'five', 50), (6, 'six', 6) ON CONFLICT (id) DO UPDATE SET takings = excluded.takings
----

exec only=spandrel
INSERT INTO shop VALUES (5, 'ignored', 0) ON CONFLICT DO NOTHING
----

exec only=spandrel
MERGE INTO shop USING (VALUES (5), (6), (7)) v (id) ON shop.id = v.id
WHEN MATCHED AND v.id = 5 THEN DELETE
WHEN MATCHED THEN UPDATE SET takings = takings
WHEN NOT MATCHED THEN INSERT VALUES (v.id, 'seven', 7)
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | shop | INSERT | {"id": 0} | NULL | {"id": 0, "name": "four", "takings": 1.00}
1 | shop | DELETE | {"id": 4} | {"id": 4, "name": "four", "takings": 1.00} | NULL
2 | shop | INSERT | {"id": 5} | NULL | {"id": 5, "name": "five", "takings": 5.00}
3 | shop | UPDATE | {"id": 5} | {"id": 5, "name": "five", "takings": 5.00} | {"id": 5, "name": "five", "takings": 50.00}
3 | shop | INSERT | {"id": 6} | NULL | {"id": 6, "name": "six", "takings": 6.00}
4 | shop | DELETE | {"id": 5} | {"id": 5, "name": "five", "takings": 50.00} | NULL
4 | shop | UPDATE | {"id": 6} | {"id": 6, "name": "six", "takings": 6.00} | {"id": 6, "name": "six", "takings": 6.00}
4 | shop | INSERT | {"id": 7} | NULL | {"id": 7, "name": "seven", "takings": 7.00}

exec only=spandrel
CALL seen()
----

-- Both bounds are inclusive.
query only=spandrel
WITH every AS (SELECT DISTINCT commit_timestamp AS at FROM spandrel.changes('feed', '-infinity', now()))
SELECT count(*) AS commits,
       count(*) FILTER (WHERE EXISTS (SELECT FROM spandrel.changes('feed', at, at))) AS found,
       count(*) FILTER (WHERE EXISTS (SELECT FROM spandrel.changes('feed', at + interval '1 microsecond', at))) AS past
FROM every
----
commits | found | past
8 | 8 | 0

query only=spandrel
SELECT s.name, c.operation FROM spandrel.changes('feed', '-infinity', now()) c
JOIN shop s ON s.id = (c.key ->> 'id')::int AND c.table_name = 'shop' WHERE s.id = 6 ORDER BY commit_timestamp
----
name | operation
six | INSERT
six | UPDATE

query only=spandrel
SELECT (spandrel.changes('feed', '-infinity', now())).key, generate_series(1, 2) LIMIT 2
----
key | generate_series
{"id": 1} | 1
{"id": 2} | 2

-- Without an end it follows, so only the LIMIT ends this.
query only=spandrel
SELECT key FROM spandrel.changes(name => 'Feed', since => '-infinity') LIMIT 2
----
key
{"id": 1}
{"id": 2}

-- A stream of some columns passes over updates of the others.
exec only=spandrel
CREATE CHANGE STREAM names FOR shop(name), visit();
CREATE CHANGE STREAM no_deletes FOR shop() WITH (exclude_delete = true)
----

exec only=spandrel
UPDATE shop SET takings = 0; UPDATE shop SET name = 'sixth' WHERE id = 6; UPDATE visit SET shop = NULL;
DELETE FROM shop WHERE id = 7; INSERT INTO visit VALUES (2, 'two')
----

query only=spandrel
SELECT * FROM news('names')
----
txn | tab | op | k | before | after
1 | shop | UPDATE | {"id": 6} | {"id": 6, "name": "six"} | {"id": 6, "name": "sixth"}
1 | shop | DELETE | {"id": 7} | {"id": 7, "name": "seven"} | NULL
1 | visit | INSERT | {"id": 2} | NULL | {"id": 2}

query only=spandrel
SELECT * FROM news('no_deletes')
----
txn | tab | op | k | before | after

exec only=spandrel
CREATE TYPE mood AS ENUM ('calm');
CREATE TABLE kinds (at timestamptz, k text, m mood, j jsonb, b bytea, a int[], f float8, big bigint, long text,
                    PRIMARY KEY (at, k));
CREATE TABLE journal (line text);
ALTER CHANGE STREAM feed SET FOR kinds, journal;
CALL seen()
----

exec only=spandrel
INSERT INTO kinds VALUES (spandrel.pending_commit_timestamp(), 'é"', 'calm', '{"a": [1]}', 'x', '{1,NULL}', 'NaN',
                          9223372036854775807, repeat('x', 100000))
----

query only=spandrel
SELECT new_values - 'at' - 'long' AS most, new_values = to_jsonb(kinds) AS is_row,
       (key ->> 'at')::timestamptz = commit_timestamp AS is_stamped
FROM spandrel.changes('feed', (SELECT at FROM mark), now()), kinds
----
most | is_row | is_stamped
{"a": [1, null], "b": "\\x78", "f": "NaN", "j": {"a": [1]}, "k": "é\"", "m": "calm", "big": 9223372036854775807} | t | t

-- Without a primary key, a row is known by its ctid.
exec only=spandrel
CALL seen(); INSERT INTO journal VALUES ('same'), ('same')
----

exec only=spandrel
UPDATE journal SET line = 'other' WHERE ctid = (SELECT min(ctid) FROM journal)
----

query only=spandrel
SELECT op, before, after, line FROM news() JOIN journal ON ctid = (k ->> 'ctid')::tid ORDER BY txn, line
----
op | before | after | line
INSERT | NULL | {"line": "same"} | other
INSERT | NULL | {"line": "same"} | same
UPDATE | {"line": "same"} | {"line": "other"} | other

-- Enough rows for bulk runs and several rounds.
exec only=spandrel
CREATE TABLE many (n int PRIMARY KEY, v int); ALTER CHANGE STREAM feed SET FOR many; CALL seen()
----

exec only=spandrel
INSERT INTO many SELECT n, 0 FROM generate_series(1, 30000) n
----

exec only=spandrel
UPDATE many SET v = n WHERE n % 3 > 0
----

exec only=spandrel
DELETE FROM many WHERE n > 10000
----

query only=spandrel
SELECT operation, count(*), min(ordinality), max(ordinality), sum((old_values ->> 'v')::int) AS old, sum((new_values ->> 'v')::int) AS new
FROM spandrel.changes('feed', (SELECT at FROM mark), now()) WITH ORDINALITY GROUP BY 1 ORDER BY 3
----
operation | count | min | max | old | new
INSERT | 30000 | 1 | 30000 | NULL | 0
UPDATE | 20000 | 30001 | 50000 | 0 | 300000000
DELETE | 20000 | 50001 | 70000 | 266663333 | NULL
