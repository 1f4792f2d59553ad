exec
CREATE TABLE planets (id int PRIMARY KEY, name text);
INSERT INTO planets VALUES (1, 'Mercury'), (2, 'Venus'), (3, 'Earth'), (4, 'Mars')
----

query
DECLARE lonely CURSOR FOR SELECT 1
----
ERROR 25P01: DECLARE CURSOR can only be used in transaction blocks

query
BEGIN; DECLARE tour SCROLL CURSOR FOR SELECT * FROM planets ORDER BY id
----
BEGIN
DECLARE CURSOR

query
FETCH 3 FROM tour; FETCH BACKWARD 2 FROM tour; FETCH 0 FROM tour
----
id | name
1 | Mercury
2 | Venus
3 | Earth
id | name
2 | Venus
1 | Mercury
id | name
1 | Mercury

query
FETCH LAST FROM tour; FETCH NEXT FROM tour; FETCH PRIOR FROM tour; FETCH ABSOLUTE -3 FROM tour
----
id | name
4 | Mars
id | name
id | name
4 | Mars
id | name
2 | Venus

query
FETCH RELATIVE -5 FROM tour; MOVE 0 IN tour; MOVE FORWARD ALL IN tour; MOVE BACKWARD ALL IN tour; FETCH ABSOLUTE 9 FROM tour; FETCH BACKWARD 1 FROM tour
----
id | name
MOVE 0
MOVE 4
MOVE 4
id | name
id | name
4 | Mars

-- A cursor does not see what its transaction writes later.
query
DECLARE earlier NO SCROLL CURSOR FOR SELECT count(*) FROM planets; DELETE FROM planets WHERE id = 4; FETCH ALL FROM earlier
----
DECLARE CURSOR
DELETE 1
count
4

query
SAVEPOINT s; DECLARE inner_one CURSOR FOR SELECT 1; FETCH PRIOR FROM earlier
----
SAVEPOINT
DECLARE CURSOR
ERROR 55000: cursor can only scan forward

query
ROLLBACK TO s; FETCH inner_one
----
ROLLBACK
ERROR 34000: cursor "inner_one" does not exist

query
ROLLBACK TO s; DECLARE tour CURSOR FOR SELECT 1
----
ROLLBACK
ERROR 42P03: cursor "tour" already exists

query
ROLLBACK TO s; DECLARE kept CURSOR WITH HOLD FOR SELECT name FROM planets ORDER BY id; FETCH kept; COMMIT
----
ROLLBACK
DECLARE CURSOR
name
Mercury
COMMIT

query
DELETE FROM planets; SELECT name, is_holdable FROM pg_cursors; FETCH ALL FROM kept
----
DELETE 3
name | is_holdable
kept | t
name
Venus
Earth

query
FETCH tour
----
ERROR 34000: cursor "tour" does not exist

query
CLOSE kept; FETCH kept
----
CLOSE CURSOR
ERROR 34000: cursor "kept" does not exist

-- Nothing runs before the first FETCH.
query
BEGIN; DECLARE failing CURSOR FOR SELECT 1 / (2 - n) FROM generate_series(2, 3) n
----
BEGIN
DECLARE CURSOR

query
FETCH failing
----
ERROR 22012: division by zero

query
COMMIT
----
ROLLBACK

exec
CREATE TABLE moons (planet varchar(9), rank numeric(3, 1), name text, PRIMARY KEY (planet, rank));
INSERT INTO moons VALUES ('Mars', 1, 'Phobos'), ('Mars', 2, 'Deimos'), ('Earth', 1, 'Moon');
CREATE TABLE sightings (name text);
INSERT INTO sightings VALUES ('Moon'), ('Moon')
----

query
BEGIN; DECLARE each_moon CURSOR FOR SELECT upper(name) FROM moons ORDER BY name FOR UPDATE; FETCH each_moon;
UPDATE moons SET name = name || '!' WHERE CURRENT OF each_moon RETURNING *; MOVE each_moon;
DELETE FROM moons WHERE CURRENT OF each_moon RETURNING name; DELETE FROM moons WHERE CURRENT OF each_moon
----
BEGIN
DECLARE CURSOR
upper
DEIMOS
planet | rank | name
Mars | 2.0 | Deimos!
UPDATE 1
MOVE 1
name
Moon
DELETE 1
DELETE 0

-- Equal rows of a table without a key are told apart.
query
DECLARE seen CURSOR FOR SELECT * FROM sightings; MOVE seen; DELETE FROM sightings WHERE CURRENT OF seen; SELECT * FROM sightings
----
DECLARE CURSOR
MOVE 1
DELETE 1
name
Moon

query
SAVEPOINT s; DELETE FROM moons WHERE CURRENT OF seen
----
SAVEPOINT
ERROR 24000: cursor "seen" is not a simply updatable scan of table "moons"

query
ROLLBACK TO s; MOVE ALL seen; DELETE FROM sightings WHERE CURRENT OF seen
----
ROLLBACK
MOVE 1
ERROR 24000: cursor "seen" is not positioned on a row
