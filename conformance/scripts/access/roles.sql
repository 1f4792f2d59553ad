exec
CREATE ROLE roles_admin CREATEROLE; CREATE ROLE roles_other; SET SESSION AUTHORIZATION roles_admin;
CREATE ROLE roles_team; CREATE USER roles_member IN ROLE roles_team
----

exec
CREATE ROLE roles_root SUPERUSER
----
ERROR 42501: permission denied to create role

exec
ALTER ROLE roles_other PASSWORD 'taken'
----
ERROR 42501: permission denied to alter role

exec
GRANT postgres TO roles_member
----
ERROR 42501: permission denied to grant role "postgres"

exec
GRANT roles_member TO roles_team
----
ERROR 0LP01: role "roles_member" is a member of role "roles_team"

exec
SET ROLE roles_team
----
ERROR 42501: permission denied to set role "roles_team"

exec
SET session_replication_role = replica
----
ERROR 42501: permission denied to set parameter "session_replication_role"

exec
CREATE DATABASE roles_database
----
ERROR 42501: permission denied to create database

query
SELECT count(*) FROM pg_authid
----
ERROR 42501: permission denied for table pg_authid

exec
SET SESSION AUTHORIZATION roles_member; BEGIN; SET LOCAL ROLE roles_team
----

query
SELECT session_user, current_user, current_setting('is_superuser'), pg_has_role('roles_member', 'roles_team', 'usage')
----
session_user | current_user | current_setting | pg_has_role
roles_member | roles_team | off | t

exec
COMMIT; RESET ALL
----

query
SELECT session_user, current_user
----
session_user | current_user
roles_member | roles_member

exec
RESET SESSION AUTHORIZATION; ALTER ROLE roles_member SET work_mem = '8MB'
----

query
SELECT rolname, rolcanlogin, rolconfig FROM pg_roles WHERE rolname LIKE 'roles%' ORDER BY 1
----
rolname | rolcanlogin | rolconfig
roles_admin | f | NULL
roles_member | t | {work_mem=8MB}
roles_other | f | NULL
roles_team | f | NULL

query
SELECT roleid::regrole::text, member::regrole::text, grantor::regrole, admin_option, inherit_option
FROM pg_auth_members WHERE member::regrole::text LIKE 'roles%' ORDER BY 1, 2
----
roleid | member | grantor | admin_option | inherit_option
roles_member | roles_admin | postgres | t | f
roles_team | roles_admin | postgres | t | f
roles_team | roles_member | roles_admin | f | t

exec
DROP ROLE roles_member, roles_team, roles_other, roles_admin
----
