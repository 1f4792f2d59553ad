exec
CREATE TABLE stock (id serial PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'none', price numeric(6,2) CHECK (price > 0),
  doubled numeric GENERATED ALWAYS AS (price * 2) STORED, tags text[])
----

query
INSERT INTO stock DEFAULT VALUES RETURNING *
----
id | name | price | doubled | tags
1 | none | NULL | NULL | NULL
INSERT 0 1

query
INSERT INTO stock (price, name) VALUES (1.005, 'b'), ('2', DEFAULT), (3::int, 'a') RETURNING id, name, price, doubled
----
id | name | price | doubled
2 | b | 1.01 | 2.02
3 | none | 2.00 | 4.00
4 | a | 3.00 | 6.00
INSERT 0 3

query
INSERT INTO stock (name, tags[2]) SELECT 'g' || g, 'x' FROM generate_series(1, 2) g RETURNING id, tags
----
id | tags
5 | [2:2]={x}
6 | [2:2]={x}
INSERT 0 2

query verbose
INSERT INTO stock (id) VALUES (1)
----
ERROR 23505: duplicate key value violates unique constraint "stock_pkey"
DETAIL: Key (id)=(1) already exists.

query verbose
INSERT INTO stock (id, name) VALUES (20, NULL)
----
ERROR 23502: null value in column "name" of relation "stock" violates not-null constraint
DETAIL: Failing row contains (20, null, null, null, null).

query verbose
INSERT INTO stock (id, price) VALUES (21, 0)
----
ERROR 23514: new row for relation "stock" violates check constraint "stock_price_check"
DETAIL: Failing row contains (21, none, 0.00, 0.00, null).

query
INSERT INTO stock (name) VALUES ('too long')
----
ERROR 22001: value too long for type character varying(5)

query
INSERT INTO stock (id, doubled) VALUES (22, 1)
----
ERROR 428C9: cannot insert a non-DEFAULT value into column "doubled"

query
INSERT INTO stock (id, id) VALUES (1, 2)
----
ERROR 42701: column "id" specified more than once

query
INSERT INTO stock (id, name) VALUES (1)
----
ERROR 42601: INSERT has more target columns than expressions

query
INSERT INTO stock (id) VALUES (1, 2)
----
ERROR 42601: INSERT has more expressions than target columns

query
INSERT INTO stock (missing) VALUES (1)
----
ERROR 42703: column "missing" of relation "stock" does not exist

query
INSERT INTO stock (id) VALUES (true)
----
ERROR 42804: column "id" is of type integer but expression is of type boolean

-- A statement does not see its own rows, and a failed one leaves none.
query
INSERT INTO stock (id) SELECT id + 100 FROM stock
----
INSERT 0 6

query
INSERT INTO stock (id) VALUES (200), (201), (200)
----
ERROR 23505: duplicate key value violates unique constraint "stock_pkey"

query
SELECT count(*), max(id) FROM stock
----
count | max
12 | 106

exec
CREATE TABLE tickets (id int GENERATED ALWAYS AS IDENTITY, note text)
----

query
INSERT INTO tickets VALUES (5, 'a')
----
ERROR 428C9: cannot insert a non-DEFAULT value into column "id"

query
INSERT INTO tickets OVERRIDING SYSTEM VALUE VALUES (5, 'a') RETURNING *
----
id | note
5 | a
INSERT 0 1

query
INSERT INTO tickets OVERRIDING USER VALUE VALUES (5, 'b'), (5, 'b') RETURNING *
----
id | note
1 | b
2 | b
INSERT 0 2

query
UPDATE tickets SET id = 9
----
ERROR 428C9: column "id" can only be updated to DEFAULT
