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
