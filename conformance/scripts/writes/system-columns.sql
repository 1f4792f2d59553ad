exec
CREATE TABLE events (kind text, n int);
INSERT INTO events SELECT 'k' || n % 3, n % 2 FROM generate_series(1, 30) n;
CREATE TABLE counts (kind text PRIMARY KEY, n int)
----

query
DELETE FROM events WHERE ctid IN (SELECT ctid FROM events WHERE n = 0 LIMIT 4)
----
DELETE 4

query
DELETE FROM events WHERE ctid = ANY (ARRAY(SELECT ctid FROM events WHERE n = 1 LIMIT 2))
----
DELETE 2

query
DELETE FROM events a USING events b WHERE a.ctid > b.ctid AND (a.kind, a.n) = (b.kind, b.n)
----
DELETE 18

query
SELECT count(DISTINCT ctid), bool_and(ctid::text::tid = ctid), '(7,2)'::tid FROM events
----
count | bool_and | tid
6 | t | (7,2)

exec
INSERT INTO counts VALUES ('old', 1)
----

query
INSERT INTO counts VALUES ('old', 1), ('new', 1) ON CONFLICT (kind) DO UPDATE SET n = counts.n + 1 RETURNING kind, xmax = 0 AS inserted
----
kind | inserted
old | f
new | t
INSERT 0 2

query
UPDATE counts SET n = 9 WHERE ctid = (SELECT ctid FROM counts WHERE kind = 'new' FOR UPDATE SKIP LOCKED) RETURNING kind
----
kind
new
UPDATE 1

-- A locking cursor skips the rows that its transaction changes before it comes to them.
exec
BEGIN;
DECLARE pending CURSOR FOR SELECT kind FROM counts ORDER BY kind FOR UPDATE;
UPDATE counts SET n = 0 WHERE kind = 'new'
----

query
FETCH ALL FROM pending
----
kind
old

exec
COMMIT
----

-- An exclusion constraint can be the arbiter of DO NOTHING.
exec
CREATE TABLE stays (room int, nights int4range, CONSTRAINT apart EXCLUDE USING gist (room WITH =, nights WITH &&))
----
ERROR 42704: data type integer has no default operator class for access method "gist"

exec
CREATE EXTENSION btree_gist;
CREATE TABLE stays (room int, nights int4range, CONSTRAINT apart EXCLUDE USING gist (room WITH =, nights WITH &&))
----

query
INSERT INTO stays VALUES (1, '[1,4)'), (1, '[3,5)'), (2, '[3,5)'), (1, '[4,6)') ON CONFLICT DO NOTHING RETURNING *
----
room | nights
1 | [1,4)
2 | [3,5)
1 | [4,6)
INSERT 0 3

query
INSERT INTO stays VALUES (1, '[1,2)') ON CONFLICT ON CONSTRAINT apart DO UPDATE SET room = 3
----
ERROR 42809: ON CONFLICT DO UPDATE not supported with exclusion constraints

-- A value that cannot fit fails before a serial number is drawn.
exec
CREATE TABLE tickets (id serial, seats smallint)
----

query
INSERT INTO tickets (seats) VALUES (40000)
----
ERROR 22003: smallint out of range

query
INSERT INTO tickets (seats) VALUES (4) RETURNING id
----
id
1
INSERT 0 1
