exec
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE people (mood mood)
----

exec
INSERT INTO people VALUES ('sad'::varchar)
----
ERROR 42804: column "mood" is of type mood but expression is of type character varying

exec
CREATE CAST (varchar AS mood) WITH INOUT AS IMPLICIT;
INSERT INTO people VALUES ('sad'::varchar)
----

exec
CREATE FUNCTION cheer(mood) RETURNS int IMMUTABLE RETURN CASE $1 WHEN 'glad' THEN 1 ELSE 0 END;
CREATE CAST (mood AS int) WITH FUNCTION cheer(mood)
----

query
SELECT mood::int, ARRAY[mood]::int[], cheer('glad'::varchar) FROM people
----
mood | array | cheer
0 | {0} | 1

query
SELECT mood + 1 FROM people
----
ERROR 42883: operator does not exist: mood + integer

exec
CREATE CAST (mood AS int) WITH INOUT
----
ERROR 42710: cast from type mood to type integer already exists

query
SELECT castsource::regtype, casttarget::regtype, castcontext, castmethod FROM pg_cast WHERE oid >= 16384 ORDER BY oid
----
castsource | casttarget | castcontext | castmethod
character varying | mood | i | i
mood | integer | e | f

exec
DROP FUNCTION cheer
----
ERROR 2BP01: cannot drop function cheer(mood) because other objects depend on it

exec
DROP CAST (mood AS int);
DROP CAST IF EXISTS (mood AS int)
----

query
SELECT mood::int FROM people
----
ERROR 42846: cannot cast type mood to integer

exec
DROP TYPE mood CASCADE
----

query
SELECT count(*) FROM pg_cast WHERE oid >= 16384
----
count
0
