exec
CREATE ROLE grants_owner; CREATE ROLE grants_clerk; CREATE ROLE grants_staff; CREATE ROLE grants_guest;
GRANT grants_staff TO grants_clerk; SET ROLE grants_owner
----

exec
CREATE TABLE pay (id serial PRIMARY KEY, name text, salary int CHECK (salary > 0))
----
ERROR 42501: permission denied for schema public

exec
RESET ROLE; GRANT CREATE ON SCHEMA public TO grants_owner; SET ROLE grants_owner;
CREATE TABLE pay (id serial PRIMARY KEY, name text, salary int CHECK (salary > 0));
INSERT INTO pay (name, salary) VALUES ('ann', 10);
CREATE VIEW totals AS SELECT sum(salary) FROM pay; CREATE VIEW names AS SELECT id, name FROM pay;
CREATE VIEW own_totals WITH (security_invoker) AS SELECT sum(salary) FROM pay;
GRANT SELECT (id, name), INSERT (name, salary), UPDATE (salary) ON pay TO grants_staff;
GRANT SELECT ON totals, own_totals TO PUBLIC; GRANT UPDATE ON names TO grants_guest
----

query
SELECT relname, relacl FROM pg_class WHERE relname IN ('totals', 'names', 'pay_id_seq') ORDER BY 1
----
relname | relacl
names | {grants_owner=arwdDxtm/grants_owner,grants_guest=w/grants_owner}
pay_id_seq | NULL
totals | {grants_owner=arwdDxtm/grants_owner,=r/grants_owner}

exec
SET ROLE grants_clerk; PREPARE listing AS SELECT name FROM pay
----

query
EXECUTE listing
----
name
ann

query
SELECT name FROM pay WHERE salary > 5
----
ERROR 42501: permission denied for table pay

query
SELECT p FROM pay AS p
----
ERROR 42501: permission denied for table pay

query
SELECT 1 FROM pay JOIN (SELECT 10 AS salary) AS guess USING (salary)
----
ERROR 42501: permission denied for table pay

query
SELECT name FROM pay FOR UPDATE NOWAIT
----
name
ann

query
UPDATE pay SET salary = salary + 1
----
ERROR 42501: permission denied for table pay

query
UPDATE pay SET salary = 11 WHERE id = 1
----
UPDATE 1

query
INSERT INTO pay (name, salary) VALUES ('bob', 5)
----
ERROR 42501: permission denied for sequence pay_id_seq

query
DELETE FROM pay
----
ERROR 42501: permission denied for table pay

query
SELECT * FROM totals
----
sum
11

query
SELECT * FROM own_totals
----
ERROR 42501: permission denied for table pay

exec
ALTER TABLE pay ADD note text
----
ERROR 42501: must be owner of table pay

exec
DROP TABLE pay
----
ERROR 42501: must be owner of table pay

exec
TRUNCATE pay
----
ERROR 42501: permission denied for table pay

exec
CREATE TEMP TABLE copied (LIKE pay)
----
ERROR 42501: permission denied for table pay

-- A write through a view needs the privilege on the view, and its owner's on the table.
exec
SET ROLE grants_guest; UPDATE names SET name = 'anne'
----

-- A plan that is already cached obeys a REVOKE.
exec
RESET ROLE; REVOKE grants_staff FROM grants_clerk; SET ROLE grants_clerk
----

query
EXECUTE listing
----
ERROR 42501: permission denied for table pay

exec
SET ROLE grants_owner; GRANT DELETE ON pay TO grants_clerk WITH GRANT OPTION;
SET ROLE grants_clerk; GRANT DELETE ON pay TO grants_guest; SET ROLE grants_owner
----

exec
REVOKE DELETE ON pay FROM grants_clerk
----
ERROR 2BP01: dependent privileges exist

exec
REVOKE DELETE ON pay FROM grants_clerk CASCADE;
CREATE FUNCTION top_salary() RETURNS text SECURITY DEFINER SET search_path = public
  LANGUAGE sql AS 'SELECT current_user || '' '' || max(salary) FROM pay';
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO grants_guest; CREATE TABLE notes (body text)
----

exec
SET ROLE grants_guest; SET search_path = ''
----

query
SELECT public.top_salary(), current_user, current_setting('search_path') AS path,
  has_table_privilege('public.pay', 'delete') AS deletes, has_table_privilege('public.notes', 'select') AS reads
----
top_salary | current_user | path | deletes | reads
grants_owner 11 | grants_guest | "" | f | t

exec
RESET ROLE; RESET search_path; REVOKE ALL ON FUNCTION top_salary FROM PUBLIC; SET ROLE grants_guest
----

query
SELECT top_salary()
----
ERROR 42501: permission denied for function top_salary

exec
DO 'DECLARE top text; BEGIN top := top_salary(); END'
----
ERROR 42501: permission denied for function top_salary

exec
CREATE TEMP TABLE checked (n int CHECK (top_salary() <> '')); INSERT INTO checked VALUES (1)
----
ERROR 42501: permission denied for function top_salary

exec
RESET ROLE; REVOKE ALL ON SCHEMA public FROM PUBLIC; SET ROLE grants_guest
----

query
SELECT * FROM public.notes
----
ERROR 42501: permission denied for schema public

exec
RESET ROLE; ALTER TABLE pay OWNER TO grants_staff
----

query
SELECT relname, relowner::regrole FROM pg_class WHERE relname LIKE 'pay%' ORDER BY 1
----
relname | relowner
pay | grants_staff
pay_id_seq | grants_staff
pay_pkey | grants_staff

exec
DROP ROLE grants_staff
----
ERROR 2BP01: role "grants_staff" cannot be dropped because some objects depend on it

exec
DROP OWNED BY grants_guest; DROP OWNED BY grants_owner; DROP OWNED BY grants_staff;
DROP ROLE grants_owner, grants_clerk, grants_staff, grants_guest
----

-- ON FUNCTION also names an aggregate, which is how pg_dump writes its privileges.
exec
RESET SESSION AUTHORIZATION;
RESET ROLE;
CREATE AGGREGATE private_sum(int) (sfunc = int4pl, stype = int);
REVOKE ALL ON FUNCTION private_sum(int) FROM PUBLIC
----

query
SELECT has_function_privilege('public', 'private_sum(int)', 'EXECUTE') AS allowed
----
allowed
f

exec
CREATE ROLE not_trusted;
SET ROLE not_trusted;
CREATE FUNCTION pg_temp.harmless() RETURNS int LEAKPROOF RETURN 1
----
ERROR 42501: only superuser can define a leakproof function
