exec
CREATE TYPE point2 AS (x int, y int); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
  CREATE TABLE place (id positive PRIMARY KEY, at point2, name text, spare int);
  CREATE VIEW named AS SELECT id, name FROM place GROUP BY id; CREATE VIEW outermost AS SELECT name FROM named;
  CREATE VIEW eastings AS SELECT (at).x FROM place; INSERT INTO place VALUES (5, (1, 2), 'here')
----

query verbose
DROP VIEW named
----
ERROR 2BP01: cannot drop view named because other objects depend on it
DETAIL: view outermost depends on view named
HINT: Use DROP ... CASCADE to drop the dependent objects too.

exec
ALTER TABLE place DROP name
----
ERROR 2BP01: cannot drop column name of table place because other objects depend on it

exec
ALTER TABLE place ALTER name TYPE varchar
----
ERROR 0A000: cannot alter type of a column used by a view or rule

exec
ALTER TABLE place DROP CONSTRAINT place_pkey
----
ERROR 2BP01: cannot drop constraint place_pkey on table place because other objects depend on it

exec
DROP INDEX place_pkey
----
ERROR 2BP01: cannot drop index place_pkey because constraint place_pkey on table place requires it

exec
ALTER TABLE place DROP spare
----

exec
ALTER TYPE point2 ADD ATTRIBUTE z int, DROP ATTRIBUTE y
----

query
SELECT at FROM place
----
at
(1,)

exec only=spandrel
ALTER TYPE point2 DROP ATTRIBUTE x
----
ERROR 2BP01: cannot change type point2 in this way because view eastings depends on it

exec
ALTER DOMAIN positive ADD CHECK (VALUE > 9)
----
ERROR 23514: column "id" of table "place" contains values that violate the new constraint

exec
DROP TYPE point2
----
ERROR 2BP01: cannot drop type point2 because other objects depend on it

exec
DROP TYPE point2 CASCADE
----

query
SELECT * FROM place
----
id | name
5 | here

exec
DROP TABLE place CASCADE
----

query
SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace
----
count
0

exec
DROP TABLE positive
----
ERROR 42P01: table "positive" does not exist

query
DROP TABLE IF EXISTS place
----
NOTICE: table "place" does not exist, skipping
DROP TABLE

exec
CREATE SEQUENCE shared; CREATE TABLE ticket (n bigint DEFAULT nextval('shared'), own serial)
----

exec
DROP SEQUENCE shared
----
ERROR 2BP01: cannot drop sequence shared because other objects depend on it

exec
DROP SEQUENCE shared CASCADE; ALTER TABLE ticket DROP own
----

query
INSERT INTO ticket DEFAULT VALUES RETURNING n, to_regclass('ticket_own_seq')
----
n | to_regclass
NULL | NULL
INSERT 0 1
