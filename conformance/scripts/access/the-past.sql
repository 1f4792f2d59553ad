exec
CREATE ROLE past_early;
CREATE ROLE past_late;
CREATE TABLE notes (id int PRIMARY KEY, secret text);
INSERT INTO notes VALUES (1, 'a'), (2, 'b');
GRANT SELECT ON notes TO past_early
----

exec only=spandrel
SELECT set_config('test.before', 'READ_TIMESTAMP ' || current_setting('spandrel.commit_timestamp'), false)
----

exec only=spandrel
SET ROLE past_early
----

-- Shards show keys, and so need the privilege to read all of a table.
query only=spandrel
SELECT table_name FROM spandrel.shards
----
table_name
notes

exec only=spandrel
SET ROLE past_late
----

query only=spandrel
SELECT table_name FROM spandrel.shards
----
table_name

exec
RESET ROLE;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY first ON notes USING (id = 1);
GRANT SELECT ON notes TO past_late;
SET ROLE past_late
----

query
SELECT id FROM notes
----
id
1

query only=spandrel
SELECT table_name FROM spandrel.shards
----
table_name

-- A read in the past gets around neither a later policy nor the lack of a privilege at its time.
exec only=spandrel
SELECT set_config('spandrel.read_staleness', current_setting('test.before'), false)
----

query only=spandrel
SELECT id FROM notes
----
ERROR 42501: permission denied for table notes as of the read timestamp

exec only=spandrel
SET ROLE past_early
----

query only=spandrel
SELECT id FROM notes
----
ERROR 42501: the row-level security policies of table "notes" have changed since the read timestamp

exec only=spandrel
RESET ROLE
----

query only=spandrel
SELECT id FROM notes ORDER BY id
----
id
1
2

exec only=spandrel
RESET spandrel.read_staleness
----

-- SQL writes no file and runs no program, even for a superuser.
exec only=spandrel
COPY notes TO '/tmp/notes'
----
ERROR 0A000: COPY with a file on the server is not supported

exec only=spandrel
COPY notes FROM PROGRAM 'true'
----
ERROR 0A000: COPY with a program on the server is not supported

exec only=spandrel
SELECT pg_read_file('password')
----
ERROR 42883: function pg_read_file(unknown) does not exist

exec only=spandrel
CREATE FUNCTION escape() RETURNS int LANGUAGE c AS 'library'
----
ERROR 0A000: a function in language c is not supported

exec
RESET ROLE;
DROP TABLE notes;
DROP ROLE past_early, past_late
----
