-- What functions of an OID say when no object of their kind has it.
exec
CREATE TABLE kept (id serial PRIMARY KEY);
CREATE SCHEMA other;
CREATE FUNCTION one() RETURNS int RETURN 1;
CREATE ROLE asks_about_objects;
COMMENT ON ROLE asks_about_objects IS 'a role';
COMMENT ON TABLE kept IS 'a table';
CREATE TABLE oids AS
SELECT * FROM (VALUES
  ('database', (SELECT oid FROM pg_database WHERE datname = current_database())),
  ('function', 'one'::regproc::oid),
  ('nothing', 99999999::oid),
  ('role', 'asks_about_objects'::regrole::oid),
  ('schema', 'other'::regnamespace::oid),
  ('table', 'kept'::regclass::oid)) AS given (kind, id)
----

query
SELECT kind, has_table_privilege('public', id, 'select') AS "table",
  has_any_column_privilege('public', id, 'select') AS "column",
  has_function_privilege('public', id, 'execute') AS "function",
  has_schema_privilege('public', id, 'usage') AS "schema",
  has_database_privilege('public', id, 'connect') AS "database"
FROM oids ORDER BY kind
----
kind | table | column | function | schema | database
database | NULL | NULL | NULL | NULL | t
function | NULL | NULL | t | NULL | NULL
nothing | NULL | NULL | NULL | NULL | NULL
role | NULL | NULL | NULL | NULL | NULL
schema | NULL | NULL | NULL | f | NULL
table | f | f | NULL | NULL | NULL

query
SELECT kind, pg_relation_size(id) >= 0 AS relation, pg_relation_size(id, 'vm') AS fork, pg_indexes_size(id) >= 0 AS indexes,
  pg_total_relation_size(id) >= 0 AS total, pg_relation_is_publishable(id) AS publishable,
  obj_description(id) AS own, shobj_description(id, 'pg_authid') AS shared
FROM oids ORDER BY kind
----
kind | relation | fork | indexes | total | publishable | own | shared
database | NULL | NULL | NULL | NULL | NULL | NULL | NULL
function | NULL | NULL | NULL | NULL | NULL | NULL | NULL
nothing | NULL | NULL | NULL | NULL | NULL | NULL | NULL
role | NULL | NULL | NULL | NULL | NULL | NULL | a role
schema | NULL | NULL | NULL | NULL | NULL | NULL | NULL
table | t | 0 | t | t | t | a table | NULL

query
SELECT pg_database_size(99999999::oid)
----
ERROR 42704: database with OID 99999999 does not exist

query
SELECT pg_get_replica_identity_index('kept') AS by_default, pg_get_sequence_data('kept') AS not_a_sequence,
  pg_get_sequence_data('kept_id_seq') AS readable
----
by_default | not_a_sequence | readable
kept_pkey | (,) | (1,f)

exec
SET ROLE asks_about_objects
----

query
SELECT pg_get_sequence_data('kept_id_seq') AS unreadable
----
unreadable
(,)

exec
RESET ROLE;
DROP ROLE asks_about_objects
----
