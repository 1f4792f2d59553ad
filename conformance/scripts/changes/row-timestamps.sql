exec only=spandrel
CREATE TABLE doc (id int PRIMARY KEY, title text, body text); CREATE INDEX ON doc (title) INCLUDE (body);
CREATE TABLE note (line text);
CREATE TABLE part (v text, id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 (id int PRIMARY KEY, v text);
ALTER TABLE part ATTACH PARTITION part1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT spandrel.split('doc', 2)
----

exec only=nodes
SELECT spandrel.move(shard_id, 2) FROM spandrel.shards WHERE table_name = 'doc' AND start_key = '2'
----

exec only=spandrel
INSERT INTO doc SELECT n, 'title ' || n, '' FROM generate_series(1, 20000) n;
INSERT INTO note VALUES ('a'), ('a'); INSERT INTO part SELECT 'old', n FROM generate_series(1, 4) n
----

query only=spandrel
SELECT count(*) FROM doc WHERE spandrel_commit_timestamp = current_setting('spandrel.commit_timestamp')::timestamptz
----
count
20000

exec only=spandrel
CREATE TABLE seen AS SELECT id, spandrel_commit_timestamp AS at FROM doc WHERE id <= 3
----

-- A write that changes no value counts too.
exec session=other only=spandrel
UPDATE doc SET body = body WHERE id = 2; UPDATE part SET v = 'new' WHERE id IN (2, 3)
----

query only=spandrel
UPDATE doc SET body = 'mine' WHERE id = 1 AND spandrel_commit_timestamp = (SELECT at FROM seen WHERE id = 1)
----
UPDATE 1

query only=spandrel
UPDATE doc SET body = 'again' WHERE id = 1 AND spandrel_commit_timestamp = (SELECT at FROM seen WHERE id = 1)
----
UPDATE 0

query only=spandrel
DELETE FROM doc USING seen WHERE doc.id = seen.id AND doc.spandrel_commit_timestamp = seen.at RETURNING doc.id
----
id
3
DELETE 1

query only=spandrel
INSERT INTO doc VALUES (2, 'late', '') ON CONFLICT (id) DO UPDATE SET title = excluded.title
WHERE doc.spandrel_commit_timestamp = (SELECT at FROM seen WHERE id = 2)
----
INSERT 0 0

query only=spandrel
SELECT id FROM doc WHERE title LIKE 'title _' ORDER BY spandrel_commit_timestamp DESC, id LIMIT 3
----
id
1
2
4

query only=spandrel
SELECT count(*) FROM doc GROUP BY spandrel_commit_timestamp ORDER BY spandrel_commit_timestamp
----
count
19997
1
1

query only=spandrel
SELECT id, v, rank() OVER (ORDER BY spandrel_commit_timestamp) FROM part ORDER BY id
----
id | v | rank
1 | old | 1
2 | new | 3
3 | new | 3
4 | old | 1

query only=spandrel
DELETE FROM part WHERE spandrel_commit_timestamp BETWEEN '-infinity' AND (SELECT min(at) FROM seen)
----
DELETE 2

query only=spandrel
SELECT seen.id, note.spandrel_commit_timestamp = seen.at AS is_same FROM seen LEFT JOIN note ON seen.id = 1 ORDER BY 1
----
id | is_same
1 | t
1 | t
2 | NULL
3 | NULL

-- A row has none while the reader's own transaction has changed it.
exec only=spandrel
BEGIN; UPDATE doc SET body = 'pending' WHERE id = 4; INSERT INTO doc VALUES (0)
----

query only=spandrel
SELECT id, spandrel_commit_timestamp IS NULL AS is_pending FROM doc WHERE id < 6 ORDER BY id
----
id | is_pending
0 | t
1 | f
2 | f
4 | t
5 | f

exec only=spandrel
ROLLBACK
----

-- To have read it is to have read every column.
exec only=spandrel
BEGIN; SELECT id FROM doc WHERE id = 5 AND spandrel_commit_timestamp = (SELECT min(at) FROM seen)
----

exec session=other only=spandrel
UPDATE doc SET body = body WHERE id = 5
----

exec only=spandrel
INSERT INTO note VALUES ('5 is unchanged')
----

query only=spandrel
COMMIT
----
ERROR 40001: could not serialize access due to read/write dependencies among transactions

query only=spandrel
UPDATE doc SET body = '' WHERE id = 1 RETURNING spandrel_commit_timestamp
----
ERROR 0A000: system column "spandrel_commit_timestamp" in this place is not supported

query only=spandrel
ALTER TABLE doc ADD CHECK (spandrel_commit_timestamp IS NULL)
----
ERROR 0A000: system column "spandrel_commit_timestamp" in this place is not supported

query only=spandrel
ALTER TABLE doc ADD spandrel_commit_timestamp int
----
ERROR 42701: column name "spandrel_commit_timestamp" conflicts with a system column name
