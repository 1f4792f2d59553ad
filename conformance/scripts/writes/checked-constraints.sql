exec
CREATE TABLE ranks (id int PRIMARY KEY, place int UNIQUE DEFERRABLE); INSERT INTO ranks VALUES (1, 1), (2, 2), (3, NULL), (4, NULL)
----

query
UPDATE ranks SET place = 3 - place
----
UPDATE 4

query verbose
UPDATE ranks SET place = 1 WHERE id = 3
----
ERROR 23505: duplicate key value violates unique constraint "ranks_place_key"
DETAIL: Key (place)=(1) already exists.

exec
BEGIN; SET CONSTRAINTS ALL DEFERRED; UPDATE ranks SET place = 1 WHERE id = 3; DELETE FROM ranks WHERE id = 2; COMMIT
----

exec
BEGIN; SET CONSTRAINTS ALL DEFERRED; UPDATE ranks SET place = 1
----

query
COMMIT
----
ERROR 23505: duplicate key value violates unique constraint "ranks_place_key"

query
SELECT * FROM ranks ORDER BY id
----
id | place
1 | 2
3 | 1
4 | NULL

exec
CREATE TABLE bookings (during int4range, live bool DEFAULT true, EXCLUDE USING gist (during WITH &&) WHERE (live))
----

query
INSERT INTO bookings VALUES ('[1,5)'), ('[5,9)'), ('empty'), ('empty')
----
INSERT 0 4

query
INSERT INTO bookings VALUES ('[4,6)')
----
ERROR 23P01: conflicting key value violates exclusion constraint "bookings_during_excl"

query
INSERT INTO bookings VALUES ('[1,5)')
----
ERROR 23P01: conflicting key value violates exclusion constraint "bookings_during_excl"

query
INSERT INTO bookings VALUES ('[4,6)', false)
----
INSERT 0 1

query
UPDATE bookings SET live = true
----
ERROR 23P01: conflicting key value violates exclusion constraint "bookings_during_excl"
