exec
CREATE TABLE books (id int PRIMARY KEY, title text);
PREPARE shelve AS INSERT INTO books VALUES ($1, $2) RETURNING id;
PREPARE find (bigint) AS SELECT * FROM books WHERE id = $1
----

-- Arguments are converted as in an assignment.
query
EXECUTE shelve (1.6, 42); EXECUTE shelve ('3', upper('emma')); EXECUTE find (1 + 1)
----
id
2
INSERT 0 1
id
3
INSERT 0 1
id | title
2 | 42

query
SELECT name, parameter_types, result_types, from_sql FROM pg_prepared_statements ORDER BY name
----
name | parameter_types | result_types | from_sql
find | {bigint} | {integer,text} | t
shelve | {integer,text} | {integer} | t

query
EXECUTE find (1, 2)
----
ERROR 42601: wrong number of parameters for prepared statement "find"

query
EXECUTE find ('two')
----
ERROR 22P02: invalid input syntax for type bigint: "two"

query
PREPARE find AS SELECT 1
----
ERROR 42P05: prepared statement "find" already exists

-- A rollback leaves prepared statements alone.
exec
BEGIN; PREPARE kept AS SELECT 'still here' AS note; ROLLBACK
----

query
EXECUTE kept; CREATE TABLE found AS EXECUTE find (3); SELECT * FROM found
----
note
still here
SELECT 1
id | title
3 | EMMA

query
ALTER TABLE books ADD COLUMN year int; EXECUTE find (3)
----
ALTER TABLE
ERROR 0A000: cached plan must not change result type

query
DEALLOCATE find; DEALLOCATE find
----
DEALLOCATE
ERROR 26000: prepared statement "find" does not exist

-- A CALL keeps its plan, for as long as its name means the same procedure and the caller may run it.
exec
CREATE PROCEDURE describe_number(n bigint, INOUT said text) LANGUAGE plpgsql AS $$ BEGIN said := 'first'; END $$
----

query
CALL describe_number(1, NULL)
----
said
first

exec
CREATE OR REPLACE PROCEDURE describe_number(n bigint, INOUT said text) LANGUAGE plpgsql AS $$ BEGIN said := 'replaced'; END $$
----

query
CALL describe_number(1, NULL)
----
said
replaced

exec
CREATE PROCEDURE describe_number(n int, INOUT said text) LANGUAGE plpgsql AS $$ BEGIN said := 'closer'; END $$
----

query
CALL describe_number(1, NULL)
----
said
closer

exec
BEGIN; CREATE ROLE describing_caller; REVOKE EXECUTE ON PROCEDURE describe_number(int, text) FROM PUBLIC; SET LOCAL ROLE describing_caller
----

query
CALL describe_number(1, NULL)
----
ERROR 42501: permission denied for procedure describe_number

exec
ROLLBACK; DROP PROCEDURE describe_number(int, text), describe_number(bigint, text)
----

query
CALL describe_number(1, NULL)
----
ERROR 42883: procedure describe_number(integer, unknown) does not exist
