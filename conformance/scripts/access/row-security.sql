exec
CREATE ROLE rows_user; CREATE TABLE orders (id int PRIMARY KEY, tenant int, note text);
CREATE TABLE members (tenant int, name text); INSERT INTO members VALUES (2, 'rows_user');
INSERT INTO orders VALUES (1, 1, '10'), (2, 2, 'secret'), (3, 1, '30');
CREATE VIEW first_tenant WITH (security_barrier) AS SELECT * FROM orders WHERE tenant + 0 = 1;
CREATE FUNCTION peek(text) RETURNS bool COST 0.001 LANGUAGE plpgsql
  AS 'BEGIN RAISE NOTICE ''saw %'', $1; RETURN true; END';
GRANT ALL ON orders, members, first_tenant TO rows_user; ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
PREPARE everything AS SELECT id FROM orders ORDER BY id
----

query
EXECUTE everything
----
id
1
2
3

-- Without a policy nothing is visible, whoever prepared the statement.
exec
SET ROLE rows_user
----

query
EXECUTE everything
----
id

exec
RESET ROLE; CREATE POLICY own_tenant ON orders USING (tenant = current_setting('app.tenant')::int);
CREATE POLICY small ON orders AS RESTRICTIVE FOR INSERT WITH CHECK (id < 100);
SET app.tenant = 1; SET ROLE rows_user
----

query
EXECUTE everything
----
id
1
3

-- Neither a notice nor an error gives a hidden row away.
query
SELECT id FROM orders WHERE peek(note) AND id < 3
----
NOTICE: saw 10
id
1

query
SELECT id FROM orders WHERE note::int > 20
----
id
3

query
SELECT id FROM first_tenant WHERE peek(note) AND id < 3
----
NOTICE: saw 10
id
1

query
UPDATE orders SET note = '0' WHERE id IN (1, 2)
----
UPDATE 1

query
UPDATE orders SET tenant = 2 WHERE id = 1
----
ERROR 42501: new row violates row-level security policy for table "orders"

query
INSERT INTO orders VALUES (100, 1, '')
----
ERROR 42501: new row violates row-level security policy "small" for table "orders"

query
INSERT INTO orders VALUES (2, 1, '') ON CONFLICT (id) DO UPDATE SET note = 'taken', tenant = 1 WHERE false
----
INSERT 0 0

query
MERGE INTO orders USING (VALUES (3), (4)) AS given(id) ON orders.id = given.id
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (given.id, 1, '40')
----
MERGE 2

query verbose
INSERT INTO orders VALUES (2, 1, '')
----
ERROR 23505: duplicate key value violates unique constraint "orders_pkey"

exec
SET row_security = off
----

query
EXECUTE everything
----
ERROR 42501: query would be affected by row-level security policy for table "orders"

exec
RESET row_security; RESET ROLE;
CREATE POLICY by_membership ON orders FOR SELECT TO rows_user
  USING (EXISTS (SELECT FROM members WHERE members.tenant = orders.tenant AND name = current_user));
ALTER TABLE orders RENAME tenant TO account; ALTER TABLE members RENAME TO people; SET ROLE rows_user
----

query
EXECUTE everything
----
id
1
2
4

query
DELETE FROM orders WHERE id = 2
----
DELETE 0

exec
RESET ROLE
----

query
SELECT policyname, permissive, roles, cmd, qual, with_check FROM pg_policies WHERE policyname <> 'by_membership' ORDER BY 1
----
policyname | permissive | roles | cmd | qual | with_check
own_tenant | PERMISSIVE | {public} | ALL | (account = (current_setting('app.tenant'::text))::integer) | NULL
small | RESTRICTIVE | {public} | INSERT | NULL | (id < 100)

exec
DROP TABLE people
----
ERROR 2BP01: cannot drop table people because other objects depend on it

exec
DROP OWNED BY rows_user; DROP ROLE rows_user
----

query
SELECT polname FROM pg_policy ORDER BY 1
----
polname
own_tenant
small
