exec
CREATE ROLE built_ins_user;
GRANT CREATE ON SCHEMA public TO built_ins_user;
SET ROLE built_ins_user;
PREPARE digest AS SELECT md5('a');
EXECUTE digest
----

exec
RESET ROLE;
REVOKE EXECUTE ON FUNCTION md5(text) FROM PUBLIC;
REVOKE USAGE ON LANGUAGE sql FROM PUBLIC;
SET ROLE built_ins_user
----

query
EXECUTE digest
----
ERROR 42501: permission denied for function md5

exec
DO $$ DECLARE hash text := md5(now()::text); BEGIN END $$
----
ERROR 42501: permission denied for function md5

exec
CREATE FUNCTION one() RETURNS int RETURN 1
----
ERROR 42501: permission denied for language sql

query
SELECT has_function_privilege('md5(text)', 'execute'), has_language_privilege('sql', 'usage'), has_language_privilege('plpgsql', 'usage')
----
has_function_privilege | has_language_privilege | has_language_privilege
f | f | t

exec
GRANT EXECUTE ON FUNCTION md5(text) TO built_ins_user
----
ERROR 42501: permission denied for function md5

exec
RESET ROLE;
GRANT EXECUTE ON FUNCTION md5(text) TO built_ins_user;
SET ROLE built_ins_user
----

query
EXECUTE digest
----
md5
0cc175b9c0f1b6a831c399e269772661

exec
RESET ROLE
----

exec
DROP ROLE built_ins_user
----
ERROR 2BP01: role "built_ins_user" cannot be dropped because some objects depend on it

-- What a materialized view calls cannot be chosen by the search path of whoever refreshes it.
exec
CREATE MATERIALIZED VIEW seen AS SELECT current_setting('search_path') AS path WITH NO DATA;
REFRESH MATERIALIZED VIEW seen
----

query
TABLE seen
----
path
pg_catalog, pg_temp

exec
DROP OWNED BY built_ins_user;
DROP ROLE built_ins_user
----
