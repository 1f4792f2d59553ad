exec
CREATE TABLE users (id int PRIMARY KEY, email text, visits int NOT NULL DEFAULT 1, active bool DEFAULT true);
CREATE UNIQUE INDEX users_email ON users (lower(email)) WHERE active
----

query
INSERT INTO users VALUES (1, 'a'), (1, 'b'), (2, 'A'), (3, NULL), (4, NULL) ON CONFLICT DO NOTHING RETURNING id
----
id
1
3
4
INSERT 0 3

query
INSERT INTO users VALUES (9, 'z'), (1, 'c') ON CONFLICT (id) DO UPDATE SET visits = users.visits + excluded.visits RETURNING *, old.id
----
id | email | visits | active | id
9 | z | 1 | t | NULL
1 | a | 2 | t | 1
INSERT 0 2

query
INSERT INTO users AS u VALUES (10, 'Z') ON CONFLICT (lower(email)) WHERE active DO UPDATE SET email = excluded.email RETURNING u.id, email
----
id | email
9 | Z
INSERT 0 1

query
INSERT INTO users VALUES (1) ON CONFLICT ON CONSTRAINT users_pkey DO UPDATE SET visits = 0 WHERE users.visits > 5
----
INSERT 0 0

query
INSERT INTO users VALUES (20), (20) ON CONFLICT (id) DO UPDATE SET visits = 2
----
ERROR 21000: ON CONFLICT DO UPDATE command cannot affect row a second time

query
INSERT INTO users VALUES (21, 'a') ON CONFLICT (id) DO NOTHING
----
ERROR 23505: duplicate key value violates unique constraint "users_email"

query
INSERT INTO users VALUES (22) ON CONFLICT (lower(email)) DO NOTHING
----
ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification

query
INSERT INTO users VALUES (22) ON CONFLICT DO UPDATE SET visits = 1
----
ERROR 42601: ON CONFLICT DO UPDATE requires inference specification or constraint name

query
SELECT * FROM users ORDER BY id
----
id | email | visits | active
1 | a | 2 | t
3 | NULL | 1 | t
4 | NULL | 1 | t
9 | Z | 1 | t

-- A writing CTE that nothing reads runs after the main statement, and is not counted.
query
WITH later AS (INSERT INTO users VALUES (30, 'cte'), (31, 'other') ON CONFLICT DO NOTHING) INSERT INTO users VALUES (30, 'main')
----
INSERT 0 1

query
SELECT email FROM users WHERE id >= 30 ORDER BY id
----
email
main
other
