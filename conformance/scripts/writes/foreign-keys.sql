exec
CREATE TABLE parent (id bigint PRIMARY KEY, code numeric(4,1) UNIQUE); INSERT INTO parent SELECT g, g FROM generate_series(0, 6) g;
CREATE TABLE child (plain int REFERENCES parent, strict int REFERENCES parent ON DELETE RESTRICT,
  follows int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE, nulled int REFERENCES parent ON DELETE SET NULL,
  reset int DEFAULT 0 REFERENCES parent ON DELETE SET DEFAULT, code numeric(6,2) REFERENCES parent (code))
----

query
INSERT INTO child VALUES (1, 2, 3, 4, 5, 6)
----
INSERT 0 1

query verbose
INSERT INTO child (plain) VALUES (9)
----
ERROR 23503: insert or update on table "child" violates foreign key constraint "child_plain_fkey"
DETAIL: Key (plain)=(9) is not present in table "parent".

query verbose
INSERT INTO child (code) VALUES (6.01)
----
ERROR 23503: insert or update on table "child" violates foreign key constraint "child_code_fkey"
DETAIL: Key (code)=(6.01) is not present in table "parent".

query verbose
DELETE FROM parent WHERE id = 1
----
ERROR 23503: update or delete on table "parent" violates foreign key constraint "child_plain_fkey" on table "child"
DETAIL: Key (id)=(1) is still referenced from table "child".

query verbose
DELETE FROM parent WHERE id = 2
----
ERROR 23001: update or delete on table "parent" violates RESTRICT setting of foreign key constraint "child_strict_fkey" on table "child"
DETAIL: Key (id)=(2) is referenced from table "child".

query
UPDATE parent SET code = 9 WHERE id = 6
----
ERROR 23503: update or delete on table "parent" violates foreign key constraint "child_code_fkey" on table "child"

query
UPDATE parent SET id = 33 WHERE id = 3
----
UPDATE 1

query
DELETE FROM parent WHERE id IN (4, 5)
----
DELETE 2

query
SELECT * FROM child
----
plain | strict | follows | nulled | reset | code
1 | 2 | 33 | NULL | 0 | 6.00

query
DELETE FROM parent WHERE id = 33
----
DELETE 1

query
SELECT count(*) FROM child
----
count
0

-- Keys are checked when the statement ends, and a long chain of cascades is no deeper than a short one.
exec
CREATE TABLE chain (id int PRIMARY KEY, previous int REFERENCES chain ON DELETE CASCADE); CREATE INDEX ON chain (previous)
----

query
INSERT INTO chain SELECT g, nullif(g - 1, 0) FROM generate_series(500, 1, -1) g
----
INSERT 0 500

query
DELETE FROM chain WHERE id = 3
----
DELETE 1

query
SELECT count(*) FROM chain
----
count
2

exec
CREATE TABLE later (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED)
----

exec
BEGIN; INSERT INTO later VALUES (70), (71); DELETE FROM later WHERE id = 71; INSERT INTO parent VALUES (70); COMMIT
----

exec
BEGIN; INSERT INTO later VALUES (72)
----

query
COMMIT
----
ERROR 23503: insert or update on table "later" violates foreign key constraint "later_id_fkey"

query
SELECT * FROM later
----
id
70

exec
CREATE TABLE pairs (a int, b int, PRIMARY KEY (a, b)); INSERT INTO pairs VALUES (1, 2);
CREATE TABLE swapped (x int, y int, FOREIGN KEY (x, y) REFERENCES pairs (b, a) MATCH FULL)
----

query
INSERT INTO swapped VALUES (2, 1), (NULL, NULL)
----
INSERT 0 2

query
INSERT INTO swapped VALUES (1, 2)
----
ERROR 23503: insert or update on table "swapped" violates foreign key constraint "swapped_x_y_fkey"

query verbose
INSERT INTO swapped VALUES (2, NULL)
----
ERROR 23503: insert or update on table "swapped" violates foreign key constraint "swapped_x_y_fkey"
DETAIL: MATCH FULL does not allow mixing of null and nonnull key values.

query only=spandrel
CREATE TABLE store (shop INT64) PRIMARY KEY (shop);
CREATE TABLE sale (shop INT64, n INT64) PRIMARY KEY (shop, n), INTERLEAVE IN PARENT store ON DELETE CASCADE;
INSERT INTO store VALUES (1), (2); INSERT INTO sale VALUES (1, 1), (2, 1)
----
CREATE TABLE
CREATE TABLE
INSERT 0 2
INSERT 0 2

query only=spandrel
INSERT INTO sale VALUES (3, 1)
----
ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_interleave"

query only=spandrel
DELETE FROM store WHERE shop = 1
----
DELETE 1

query only=spandrel
SELECT * FROM sale
----
shop | n
2 | 1

exec
ALTER TABLE swapped DISABLE TRIGGER ALL; INSERT INTO swapped VALUES (8, 8); ALTER TABLE swapped ENABLE TRIGGER ALL
----

exec
INSERT INTO swapped VALUES (9, 9)
----
ERROR 23503: insert or update on table "swapped" violates foreign key constraint "swapped_x_y_fkey"

-- Many deleted parents are dealt with by one statement for each key.
exec
CREATE TABLE crates (code numeric(4, 1) PRIMARY KEY);
CREATE TABLE bottles (id int PRIMARY KEY, crate numeric REFERENCES crates ON DELETE CASCADE);
CREATE TABLE labels (bottle bigint REFERENCES bottles);
INSERT INTO crates SELECT n / 2.0 FROM generate_series(1, 40) AS n;
INSERT INTO bottles SELECT n, (n % 40 + 1) / 2.0 FROM generate_series(1, 120) AS n;
INSERT INTO labels VALUES (39);
DELETE FROM crates WHERE code <= 10
----

query
SELECT count(*), min(crate)::float8 FROM bottles
----
count | min
60 | 10.5

exec
DELETE FROM crates
----
ERROR 23503: update or delete on table "bottles" violates foreign key constraint "labels_bottle_fkey" on table "labels"

-- A deferred check keeps only the table whose rows changed from being altered.
exec
CREATE TABLE authors (id int PRIMARY KEY);
CREATE TABLE books (author int DEFAULT 1 REFERENCES authors DEFERRABLE INITIALLY DEFERRED);
INSERT INTO authors VALUES (1), (2)
----

exec
INSERT INTO books VALUES (1), (3);
ALTER TABLE authors ADD name text;
INSERT INTO authors VALUES (3);
ALTER TABLE authors ALTER name TYPE varchar(9)
----

exec
INSERT INTO books VALUES (2);
ALTER TABLE authors ALTER id TYPE bigint
----

exec
INSERT INTO books VALUES (4);
ALTER TABLE authors ALTER id TYPE numeric
----
ERROR 23503: insert or update on table "books" violates foreign key constraint "books_author_fkey"

exec
DELETE FROM authors WHERE id = 2;
ALTER TABLE books ADD title text
----
ERROR 23503: update or delete on table "authors" violates foreign key constraint "books_author_fkey" on table "books"

exec
DELETE FROM authors WHERE id = 2;
TRUNCATE books
----

exec
INSERT INTO books VALUES (1);
ALTER TABLE books ADD title text
----
ERROR 55006: cannot ALTER TABLE "books" because it has pending trigger events

exec
DELETE FROM authors WHERE id = 3;
ALTER TABLE authors ADD born date
----
ERROR 55006: cannot ALTER TABLE "authors" because it has pending trigger events

exec
DELETE FROM authors WHERE id = 3;
ALTER TABLE books DROP CONSTRAINT books_author_fkey
----
ERROR 55006: cannot ALTER TABLE "authors" because it has pending trigger events

-- A default that is the deleted key is refused at once, even if the key is deferred.
exec
CREATE TABLE reviews (author int DEFAULT 1 REFERENCES authors ON DELETE SET DEFAULT DEFERRABLE INITIALLY DEFERRED);
INSERT INTO reviews VALUES (1)
----

exec
DELETE FROM authors WHERE id = 1;
INSERT INTO authors VALUES (1)
----
ERROR 23503: update or delete on table "authors" violates foreign key constraint "reviews_author_fkey" on table "reviews"
