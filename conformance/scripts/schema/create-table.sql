-- Constraints and indexes get PostgreSQL's names.
exec
CREATE TABLE shelf (id serial PRIMARY KEY, code text UNIQUE, low int CHECK (low > 0), high int NOT NULL,
  CHECK (low < high), CHECK (high < 100), UNIQUE (low, high), UNIQUE (id));
  CREATE TABLE book (shelf int REFERENCES shelf, title text, UNIQUE (title));
  CREATE INDEX ON book (lower(title), (shelf + 1)); CREATE INDEX ON book (shelf); CREATE INDEX ON book (shelf)
----

query
SELECT conname, contype FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1
----
conname | contype
book_shelf_fkey | f
book_title_key | u
shelf_check | c
shelf_code_key | u
shelf_high_check | c
shelf_high_not_null | n
shelf_id_not_null | n
shelf_low_check | c
shelf_low_high_key | u
shelf_pkey | p

query
SELECT relname, relkind FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1
----
relname | relkind
book | r
book_lower_expr_idx | i
book_shelf_idx | i
book_shelf_idx1 | i
book_title_key | i
shelf | r
shelf_code_key | i
shelf_id_seq | S
shelf_low_high_key | i
shelf_pkey | i

exec
CREATE TABLE a_table_whose_name_is_rather_longer_than_most_people_like (and_a_column_with_a_long_name_too int UNIQUE)
----

query
SELECT conname FROM pg_constraint WHERE conname LIKE 'a\_table%'
----
conname
a_table_whose_name_is_rather__and_a_column_with_a_long_name_key

exec
CREATE TABLE shelf (a int)
----
ERROR 42P07: relation "shelf" already exists

query
CREATE TABLE IF NOT EXISTS shelf (a int)
----
NOTICE: relation "shelf" already exists, skipping
CREATE TABLE

exec
CREATE TABLE bad (a int, a text)
----
ERROR 42701: column "a" specified more than once

exec
CREATE TABLE bad (a int PRIMARY KEY, b int PRIMARY KEY)
----
ERROR 42P16: multiple primary keys for table "bad" are not allowed

exec
CREATE TABLE bad (a json PRIMARY KEY)
----
ERROR 42704: data type json has no default operator class for access method "btree"

exec
CREATE TABLE bad (a int DEFAULT 'x')
----
ERROR 22P02: invalid input syntax for type integer: "x"

exec
CREATE TABLE bad (a int DEFAULT (SELECT 1))
----
ERROR 0A000: cannot use subquery in DEFAULT expression

exec
CREATE TABLE bad (a timestamptz GENERATED ALWAYS AS (now()) STORED)
----
ERROR 42P17: generation expression is not immutable

exec
CREATE TABLE bad (a text REFERENCES shelf)
----
ERROR 42804: foreign key constraint "bad_a_fkey" cannot be implemented

exec
CREATE TABLE bad (a int REFERENCES shelf (high))
----
ERROR 42830: there is no unique constraint matching given keys for referenced table "shelf"

exec
CREATE TABLE bad (a record)
----
ERROR 42P16: column "a" has pseudo-type record

-- Stored expressions mean just what was written, however they are nested.
exec
CREATE TABLE tricky (a bool, b bool, n int DEFAULT -(-7) * (1 + 2), t text DEFAULT 'é' /* ) */ || E'\'' NOT NULL,
  CHECK (NOT (a AND b) IS NULL))
----

query
INSERT INTO tricky (a, b) VALUES (false, NULL) RETURNING n, t
----
n | t
21 | é'
INSERT 0 1

exec
INSERT INTO tricky (a, b) VALUES (true, NULL)
----
ERROR 23514: new row for relation "tricky" violates check constraint "tricky_check"

query
CREATE TABLE squares AS SELECT n, (n * n)::numeric(6, 1) AS square, n * 0.50 AS half FROM generate_series(1, 3) AS n
----
SELECT 3

query
SELECT * FROM squares ORDER BY n
----
n | square | half
1 | 1.0 | 0.50
2 | 4.0 | 1.00
3 | 9.0 | 1.50

query
SELECT n INTO odd FROM squares WHERE n = 1 UNION SELECT 3
----
SELECT 2

exec
CREATE TABLE rack (LIKE shelf INCLUDING ALL)
----

query
INSERT INTO rack (low, high) VALUES (1, 2) RETURNING id
----
id
1
INSERT 0 1

exec
INSERT INTO rack (low, high) VALUES (1, 2)
----
ERROR 23505: duplicate key value violates unique constraint "rack_low_high_key"

exec
INSERT INTO shelf (low, high) VALUES (1, 2); INSERT INTO book VALUES (currval('shelf_id_seq'), 'Emma')
----

exec
TRUNCATE shelf
----
ERROR 0A000: cannot truncate a table referenced in a foreign key constraint

query
TRUNCATE shelf RESTART IDENTITY CASCADE
----
NOTICE: truncate cascades to table "book"
TRUNCATE TABLE

query
SELECT count(*), nextval('shelf_id_seq') FROM book
----
count | nextval
0 | 1

-- A literal means what it did when the definition was made, whatever a later session's settings.
exec
SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'ISO, DMY';
  CREATE TABLE event (at timestamptz DEFAULT '2/1/2020 09:00', made timestamptz DEFAULT 'now');
  CREATE INDEX ON event (at) WHERE at > '2020-01-01'; CREATE VIEW recent AS SELECT at FROM event WHERE at = '2/1/2020 09:00';
  RESET TimeZone; RESET DateStyle
----

query
INSERT INTO event DEFAULT VALUES RETURNING at, made < now() AS frozen
----
at | frozen
2020-01-02 00:00:00+00 | t
INSERT 0 1

query
SELECT *, pg_get_indexdef('event_at_idx'::regclass) FROM recent
----
at | pg_get_indexdef
2020-01-02 00:00:00+00 | CREATE INDEX event_at_idx ON public.event USING btree (at) WHERE (at > '2019-12-31 15:00:00+00'::timestamp with time zone)
