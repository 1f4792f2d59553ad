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
CREATE CHANGE STREAM feed FOR ALL WITH (retention_period = '36h')
----

exec only=spandrel
CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20);
CREATE SCHEMA other; CREATE TABLE other.t (id int PRIMARY KEY); INSERT INTO other.t VALUES (1);
CREATE MATERIALIZED VIEW left_out AS SELECT 1 AS one
----

-- A record has the names and columns of its time.
exec only=spandrel
ALTER TABLE t ADD w text DEFAULT 'w'; ALTER TABLE t RENAME v TO value; CREATE INDEX ON t (w);
UPDATE t SET value = 11 WHERE id = 1
----

exec only=spandrel
ALTER TABLE t DROP w; ALTER TABLE t RENAME TO u; ALTER SCHEMA other RENAME TO another
----

exec only=spandrel
DELETE FROM u WHERE id = 2; DELETE FROM another.t
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | t | INSERT | {"id": 1} | NULL | {"v": 10, "id": 1}
1 | t | INSERT | {"id": 2} | NULL | {"v": 20, "id": 2}
1 | other.t | INSERT | {"id": 1} | NULL | {"id": 1}
2 | t | UPDATE | {"id": 1} | {"w": "w", "id": 1, "value": 10} | {"w": "w", "id": 1, "value": 11}
3 | u | DELETE | {"id": 2} | {"id": 2, "value": 20} | NULL
3 | another.t | DELETE | {"id": 1} | {"id": 1} | NULL

exec only=spandrel
CALL seen()
----

-- A rewrite shows only in the rows whose values it changes.
exec only=spandrel
INSERT INTO u VALUES (2, 20), (3, NULL)
----

exec only=spandrel
ALTER TABLE u ALTER id TYPE bigint
----

exec only=spandrel
ALTER TABLE u ALTER value TYPE bigint USING value / 2 * 2
----

exec only=spandrel
TRUNCATE u; INSERT INTO u VALUES (1, 10), (2, 22), (4, 40)
----

exec only=spandrel
BEGIN; TRUNCATE u; ROLLBACK
----

exec only=spandrel
UPDATE u SET value = 0; TRUNCATE u
----

exec only=spandrel
INSERT INTO u VALUES (5, 50)
----

exec only=spandrel
DROP TABLE u
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | u | INSERT | {"id": 2} | NULL | {"id": 2, "value": 20}
1 | u | INSERT | {"id": 3} | NULL | {"id": 3, "value": null}
2 | u | UPDATE | {"id": 1} | {"id": 1, "value": 11} | {"id": 1, "value": 10}
3 | u | UPDATE | {"id": 2} | {"id": 2, "value": 20} | {"id": 2, "value": 22}
3 | u | DELETE | {"id": 3} | {"id": 3, "value": null} | NULL
3 | u | INSERT | {"id": 4} | NULL | {"id": 4, "value": 40}
4 | u | DELETE | {"id": 1} | {"id": 1, "value": 10} | NULL
4 | u | DELETE | {"id": 2} | {"id": 2, "value": 22} | NULL
4 | u | DELETE | {"id": 4} | {"id": 4, "value": 40} | NULL
5 | u | INSERT | {"id": 5} | NULL | {"id": 5, "value": 50}

exec only=spandrel
CALL seen()
----

-- Partitions are reported as their table.
exec only=spandrel
CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
CREATE TABLE p2 (v text, id int PRIMARY KEY);
INSERT INTO p VALUES (1, 'a'), (2, 'b'); INSERT INTO p2 VALUES ('c', 11)
----

exec only=spandrel
CREATE CHANGE STREAM narrow FOR p(v)
----

exec only=spandrel
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20)
----

exec only=spandrel
UPDATE p SET id = 12 WHERE id = 2
----

exec only=spandrel
ALTER TABLE p DETACH PARTITION p1
----

exec only=spandrel
DROP TABLE p2
----

query only=spandrel
SELECT * FROM news('narrow')
----
txn | tab | op | k | before | after
1 | p | INSERT | {"id": 11} | NULL | {"v": "c", "id": 11}
2 | p | DELETE | {"id": 2} | {"v": "b", "id": 2} | NULL
2 | p | INSERT | {"id": 12} | NULL | {"v": "b", "id": 12}
3 | p | DELETE | {"id": 1} | {"v": "a", "id": 1} | NULL
4 | p | DELETE | {"id": 11} | {"v": "c", "id": 11} | NULL
4 | p | DELETE | {"id": 12} | {"v": "b", "id": 12} | NULL

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | p | INSERT | {"id": 1} | NULL | {"v": "a", "id": 1}
1 | p | INSERT | {"id": 2} | NULL | {"v": "b", "id": 2}
1 | p2 | INSERT | {"id": 11} | NULL | {"v": "c", "id": 11}
2 | p | INSERT | {"id": 11} | NULL | {"v": "c", "id": 11}
2 | p2 | DELETE | {"id": 11} | {"v": "c", "id": 11} | NULL
3 | p | DELETE | {"id": 2} | {"v": "b", "id": 2} | NULL
3 | p | INSERT | {"id": 12} | NULL | {"v": "b", "id": 12}
4 | p | DELETE | {"id": 1} | {"v": "a", "id": 1} | NULL
4 | p1 | INSERT | {"id": 1} | NULL | {"v": "a", "id": 1}
5 | p | DELETE | {"id": 11} | {"v": "c", "id": 11} | NULL
5 | p | DELETE | {"id": 12} | {"v": "b", "id": 12} | NULL

exec only=spandrel
CALL seen()
----

-- What was written while a table was not watched stays unknown.
exec only=spandrel
ALTER CHANGE STREAM feed DROP FOR ALL
----

exec only=spandrel
INSERT INTO p1 VALUES (3, 'unseen')
----

exec only=spandrel
ALTER CHANGE STREAM feed SET FOR p1
----

exec only=spandrel
UPDATE p1 SET v = 'seen' WHERE id = 3
----

query only=spandrel
SELECT * FROM news()
----
txn | tab | op | k | before | after
1 | p1 | UPDATE | {"id": 3} | {"v": "unseen", "id": 3} | {"v": "seen", "id": 3}

exec only=spandrel
CALL seen()
----

exec only=spandrel
ALTER CHANGE STREAM narrow SET (retention_period = '30d', exclude_update = true);
CREATE CHANGE STREAM IF NOT EXISTS "Idle"
----

query only=spandrel
SELECT name, owner, tables, retention_period, excluded, oldest_timestamp < now() AS is_past FROM spandrel.change_streams
----
name | owner | tables | retention_period | excluded | is_past
Idle | postgres | NULL | 7 days | NULL | t
feed | postgres | p1 | 1 day 12:00:00 | NULL | t
narrow | postgres | p(v) | 30 days | UPDATE | t

exec only=spandrel
ALTER CHANGE STREAM narrow RESET (retention_period, exclude_update)
----

exec only=spandrel
BEGIN; DROP CHANGE STREAM narrow; CREATE CHANGE STREAM undone FOR p1; INSERT INTO p1 VALUES (4, 'undone')
----

query only=spandrel
SELECT count(*) FROM spandrel.changes('undone', '-infinity', now())
----
count
0

exec only=spandrel
ROLLBACK
----

query only=spandrel
SELECT name, retention_period, excluded FROM spandrel.change_streams
----
name | retention_period | excluded
Idle | 7 days | NULL
feed | 1 day 12:00:00 | NULL
narrow | 7 days | NULL

query only=spandrel
SELECT * FROM spandrel.changes('feed', now() - interval '37 hours', now())
----
ERROR 72000: change stream "feed" no longer has the changes from that time

query only=spandrel
SELECT * FROM spandrel.changes('feed', NULL, now())
----
ERROR 22004: a change stream's name and start must not be null

query only=spandrel
DROP CHANGE STREAM narrow
----
DROP CHANGE STREAM

query only=spandrel
SELECT * FROM spandrel.changes('narrow', '-infinity', now())
----
ERROR 42704: change stream "narrow" does not exist

query only=spandrel
DROP CHANGE STREAM IF EXISTS narrow
----
NOTICE: change stream "narrow" does not exist, skipping
DROP CHANGE STREAM

query only=spandrel
ALTER CHANGE STREAM narrow SET FOR ALL
----
ERROR 42704: change stream "narrow" does not exist

query only=spandrel
CREATE CHANGE STREAM feed FOR ALL
----
ERROR 42710: change stream "feed" already exists

query only=spandrel
CREATE CHANGE STREAM bad FOR missing
----
ERROR 42P01: relation "missing" does not exist

query only=spandrel
CREATE CHANGE STREAM bad FOR p1(missing)
----
ERROR 42703: column "missing" of relation "p1" does not exist

query only=spandrel
CREATE CHANGE STREAM bad FOR p1, p1(v)
----
ERROR 42710: table "p1" is named more than once

query only=spandrel
CREATE CHANGE STREAM bad FOR mark
----
ERROR 42809: a change stream cannot watch temporary table "mark"

query only=spandrel
CREATE CHANGE STREAM bad FOR left_out
----
ERROR 42809: "left_out" is not a table

query only=spandrel
CREATE CHANGE STREAM bad FOR p1 WITH (retention_period = '31d')
----
ERROR 22023: retention_period "31d" is not between 1 second and 30 days

query only=spandrel
CREATE CHANGE STREAM bad FOR p1 WITH (retention_period = 'long')
----
ERROR 22007: invalid input syntax for type interval: "long"

query only=spandrel
CREATE CHANGE STREAM bad FOR p1 WITH (value_capture_type = 'NEW_VALUES')
----
ERROR 0A000: the change stream option value_capture_type is not supported

query only=spandrel
CREATE CHANGE STREAM another.bad FOR p1
----
ERROR 0A000: a change stream in a schema is not supported

query only=spandrel
CREATE CHANGE STREAM bad FOR p1 p
----
ERROR 42601: syntax error at or near "p"

query only=spandrel
DROP CHANGE STREAM
----
ERROR 42601: syntax error at end of input

exec only=spandrel
SET spandrel.dialect = googlesql
----

exec only=spandrel
CREATE TABLE Singers (SingerId INT64 NOT NULL, Name STRING(MAX), Fee INT64) PRIMARY KEY (SingerId);
CREATE CHANGE STREAM SingerFeed FOR Singers(Name) OPTIONS (retention_period = "2d");
ALTER CHANGE STREAM SingerFeed SET OPTIONS (retention_period = NULL, exclude_delete = true)
----

exec only=spandrel
INSERT INTO Singers (SingerId, Name, Fee) VALUES (1, 'Ada', 5)
----

query only=spandrel
SELECT table_name, operation, key, JSON_VALUE(new_values, '$.name') AS name
FROM spandrel.changes('SingerFeed', '-infinity', CURRENT_TIMESTAMP())
----
table_name | operation | key | name
singers | INSERT | {"singerid": 1} | Ada

query only=spandrel
DROP CHANGE STREAM SingerFeed
----
DROP CHANGE STREAM
