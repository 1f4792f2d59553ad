exec
CREATE FUNCTION few() RETURNS SETOF int LANGUAGE sql LEAKPROOF COST 5 ROWS 10 AS 'SELECT 1'
----

query
SELECT procost, prorows, proleakproof, pg_get_functiondef(oid) LIKE '%LEAKPROOF COST 5 ROWS 10%' FROM pg_proc WHERE proname = 'few'
----
procost | prorows | proleakproof | ?column?
5 | 10 | t | t

exec
CREATE FUNCTION one() RETURNS int ROWS 1 RETURN 1
----
ERROR 22023: ROWS is not applicable when function does not return a set

exec
CREATE TYPE pair AS (low int, high int);
COMMENT ON COLUMN pair.high IS 'upper'
----

query
SELECT col_description('pair'::regclass, 1), col_description('pair'::regclass, 2)
----
col_description | col_description
NULL | upper

exec
CREATE EXTENSION citext;
CREATE TABLE users (id int, email citext DEFAULT 'A'::citext);
CREATE STATISTICS both_columns ON id, email FROM users;
DROP STATISTICS both_columns
----

exec
CREATE SCHEMA extensions;
ALTER EXTENSION citext SET SCHEMA extensions;
ALTER EXTENSION citext UPDATE
----

query
INSERT INTO users DEFAULT VALUES RETURNING email, pg_typeof(email)
----
email | pg_typeof
A | extensions.citext
INSERT 0 1

exec
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET TRANSACTION SNAPSHOT 'nonsense'
----
ERROR 22023: invalid snapshot identifier: "nonsense"

exec
ROLLBACK
----

exec
CREATE TABLE words (word text); INSERT INTO words VALUES ('a');
CREATE MATERIALIZED VIEW listed AS TABLE words; CREATE UNIQUE INDEX ON listed (word); INSERT INTO words VALUES ('a')
----

exec
REFRESH MATERIALIZED VIEW CONCURRENTLY listed
----
ERROR 21000: new data for materialized view "listed" contains duplicate rows without any null columns
