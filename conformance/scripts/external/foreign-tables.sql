-- Defining foreign tables. `conformance/external` reads them.
exec
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw
----
ERROR 42704: foreign-data wrapper "file_fdw" does not exist

exec
CREATE EXTENSION file_fdw; CREATE SERVER files TYPE 'local' FOREIGN DATA WRAPPER file_fdw
----

exec
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw
----
ERROR 42710: server "files" already exists

exec
CREATE SERVER other FOREIGN DATA WRAPPER file_fdw OPTIONS (host 'here')
----
ERROR HV00D: invalid option "host"

exec
CREATE FOREIGN TABLE visits (id int NOT NULL, note text OPTIONS (force_null 'true'))
SERVER files OPTIONS (filename 'visits.csv', format 'csv')
----

exec
CREATE FOREIGN TABLE bad (id int) SERVER nowhere OPTIONS (filename 'a')
----
ERROR 42704: server "nowhere" does not exist

exec only=spandrel
CREATE FOREIGN TABLE bad (id int) SERVER files
----
ERROR HV002: filename is required for file_fdw foreign tables

exec
CREATE FOREIGN TABLE bad (id int) SERVER files OPTIONS (filename 'a', colour 'red')
----
ERROR HV00D: invalid option "colour"

exec
CREATE FOREIGN TABLE bad (id int) SERVER files OPTIONS (filename 'a', quote '|')
----
ERROR 0A000: COPY QUOTE requires CSV mode

exec
CREATE FOREIGN TABLE bad (id int) SERVER files OPTIONS (filename 'a', filename 'b')
----
ERROR 42710: option "filename" provided more than once

exec only=spandrel
CREATE FOREIGN TABLE bad (id int) SERVER files OPTIONS (program 'true')
----
ERROR 0A000: the option "program" of a foreign table is not supported

exec only=spandrel
CREATE FOREIGN TABLE bad (id int PRIMARY KEY) SERVER files OPTIONS (filename 'a')
----
ERROR 0A000: a key or an index on foreign table "bad" is not supported

exec
ALTER FOREIGN TABLE visits OPTIONS (ADD header 'true', SET filename 'more.csv'),
  ADD COLUMN day date OPTIONS (force_not_null 'on'), ALTER note OPTIONS (DROP force_null), ALTER id TYPE bigint
----

exec
ALTER FOREIGN TABLE visits OPTIONS (SET delimiter ';')
----
ERROR 42704: option "delimiter" not found

exec
ALTER FOREIGN TABLE visits RENAME TO calls; ALTER SERVER files RENAME TO disk;
COMMENT ON FOREIGN TABLE calls IS 'From the switchboard'; COMMENT ON SERVER disk IS 'Local'
----

query
SELECT relname, relkind, relam, srvname, srvtype, fdwname, ftoptions,
  obj_description(c.oid, 'pg_class') AS of_table, obj_description(s.oid, 'pg_foreign_server') AS of_server
FROM pg_foreign_table JOIN pg_class c ON c.oid = ftrelid JOIN pg_foreign_server s ON s.oid = ftserver
JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
----
relname | relkind | relam | srvname | srvtype | fdwname | ftoptions | of_table | of_server
calls | f | 0 | disk | local | file_fdw | {filename=more.csv,format=csv,header=true} | From the switchboard | Local

query
SELECT attname, atttypid::regtype, attfdwoptions FROM pg_attribute WHERE attrelid = 'calls'::regclass AND attnum > 0 ORDER BY attnum
----
attname | atttypid | attfdwoptions
id | bigint | NULL
note | text | NULL
day | date | {force_not_null=on}

query
SELECT table_type, is_insertable_into, foreign_server_name, (SELECT count(*) FROM pg_tables WHERE tablename = 'calls')
FROM information_schema.tables JOIN information_schema.foreign_tables ON foreign_table_name = table_name
----
table_type | is_insertable_into | foreign_server_name | count
FOREIGN | NO | disk | 0

exec only=spandrel
TABLE calls
----
ERROR 42501: the server may read no files

exec only=spandrel
INSERT INTO calls VALUES (1)
----
ERROR 0A000: changing the rows of foreign table "calls" is not supported

exec only=spandrel
DELETE FROM calls
----
ERROR 0A000: changing the rows of foreign table "calls" is not supported

exec only=spandrel
TRUNCATE calls
----
ERROR 42809: "calls" is not a table

exec only=spandrel
COPY calls TO STDOUT
----
ERROR 42809: cannot copy from "calls", which is not a plain table

exec only=spandrel
CREATE INDEX ON calls (id)
----
ERROR 0A000: a key or an index on foreign table "calls" is not supported

exec only=spandrel
ALTER TABLE calls ENABLE ROW LEVEL SECURITY
----
ERROR 0A000: row-level security on foreign table "calls" is not supported

exec only=spandrel
CREATE TABLE child (id bigint REFERENCES calls (id))
----
ERROR 42830: there is no unique constraint matching given keys for referenced table "calls"

exec only=spandrel
CREATE CHANGE STREAM changes FOR calls
----
ERROR 42809: "calls" is not a table

exec
DROP TABLE calls
----
ERROR 42809: "calls" is not a table

exec
CREATE ROLE foreign_maker; GRANT CREATE ON SCHEMA public TO foreign_maker; SET ROLE foreign_maker
----

exec only=spandrel
CREATE SERVER mine FOREIGN DATA WRAPPER file_fdw
----
ERROR 42501: must be superuser to run this statement

exec
CREATE FOREIGN TABLE mine (id int) SERVER disk OPTIONS (filename 'a')
----
ERROR 42501: permission denied for foreign server disk

exec
RESET ROLE; GRANT USAGE ON FOREIGN SERVER disk TO foreign_maker; SET ROLE foreign_maker
----

query
SELECT has_server_privilege('disk', 'USAGE'), srvacl FROM pg_foreign_server
----
has_server_privilege | srvacl
t | {postgres=U/postgres,foreign_maker=U/postgres}

exec
CREATE FOREIGN TABLE mine (id int) SERVER disk OPTIONS (filename 'a')
----
ERROR 42501: permission denied to set the "filename" option of a file_fdw foreign table

exec
RESET ROLE; GRANT pg_read_server_files TO foreign_maker; SET ROLE foreign_maker;
CREATE FOREIGN TABLE mine (id int) SERVER disk OPTIONS (filename 'a');
RESET ROLE; REVOKE pg_read_server_files FROM foreign_maker; SET ROLE foreign_maker
----

exec
ALTER FOREIGN TABLE mine OPTIONS (SET filename 'b')
----
ERROR 42501: permission denied to set the "filename" option of a file_fdw foreign table

exec
RESET ROLE; DROP OWNED BY foreign_maker; DROP ROLE foreign_maker
----

exec
DROP SERVER disk
----
ERROR 2BP01: cannot drop server disk because other objects depend on it

exec
DROP EXTENSION file_fdw
----
ERROR 2BP01: cannot drop extension file_fdw because other objects depend on it

exec
DROP EXTENSION file_fdw CASCADE
----

query
SELECT to_regclass('calls'), count(*) FROM pg_foreign_server
----
to_regclass | count
NULL | 0
