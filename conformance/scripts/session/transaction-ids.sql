exec
CREATE TABLE outbox (id xid8 DEFAULT pg_current_xact_id(), note text)
----

query
SELECT txid_current_if_assigned(), txid_current() = txid_current(), txid_status(txid_current())
----
txid_current_if_assigned | ?column? | txid_status
NULL | t | in progress

exec session=slow
BEGIN;
INSERT INTO outbox (note) VALUES ('slow')
----

exec
INSERT INTO outbox (note) VALUES ('quick')
----

-- The later row is held back for as long as an earlier transaction might still add one before it.
query
SELECT note, pg_xact_status(id), pg_visible_in_snapshot(id, pg_current_snapshot()), id < pg_snapshot_xmin(pg_current_snapshot()) AS settled FROM outbox
----
note | pg_xact_status | pg_visible_in_snapshot | settled
quick | committed | t | f

exec session=slow
COMMIT
----

query
SELECT note, pg_xact_status(id), pg_visible_in_snapshot(id, pg_current_snapshot()) FROM outbox ORDER BY id
----
note | pg_xact_status | pg_visible_in_snapshot
slow | committed | t
quick | committed | t

query
SELECT txid_snapshot_xmax(s), txid_snapshot_xip(s), txid_visible_in_snapshot(13, s) FROM (VALUES ('10:20:12,12,15'::txid_snapshot)) v (s)
----
txid_snapshot_xmax | txid_snapshot_xip | txid_visible_in_snapshot
20 | 12 | t
20 | 15 | t

query
SELECT '20:10:'::pg_snapshot
----
ERROR 22P02: invalid input syntax for type pg_snapshot: "20:10:"
