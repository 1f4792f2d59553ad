exec
CREATE TABLE item (id int, price numeric(6, 2), label varchar(5)); CREATE INDEX ON item (upper(label));
  INSERT INTO item VALUES (2, 1.50, 'nut'), (1, 20.25, 'bolt'), (1, NULL, 'cog')
----

query verbose
ALTER TABLE item ADD PRIMARY KEY (id)
----
ERROR 23505: could not create unique index "item_pkey"
DETAIL: Key (id)=(1) is duplicated.

exec
UPDATE item SET id = 3 WHERE label = 'cog'; ALTER TABLE item ADD PRIMARY KEY (id)
----

query
SELECT id FROM item WHERE upper(label) = 'COG'
----
id
3

exec
ALTER TABLE item ALTER price SET NOT NULL
----
ERROR 23502: column "price" of relation "item" contains null values

exec
ALTER TABLE item ADD CHECK (price < 10)
----
ERROR 23514: check constraint "item_price_check" of relation "item" is violated by some row

exec
ALTER TABLE item ADD CONSTRAINT cheap CHECK (price < 10) NOT VALID
----

exec
ALTER TABLE item VALIDATE CONSTRAINT cheap
----
ERROR 23514: check constraint "cheap" of relation "item" is violated by some row

exec
ALTER TABLE item DROP CONSTRAINT cheap
----

exec
ALTER TABLE item ADD stock int NOT NULL
----
ERROR 23502: column "stock" of relation "item" contains null values

-- A new column's default is what old rows hold for good, even after the default changes.
exec
ALTER TABLE item ADD stock int NOT NULL DEFAULT 4, ADD doubled numeric GENERATED ALWAYS AS (id * 2.0) STORED;
  ALTER TABLE item ALTER stock SET DEFAULT 9; INSERT INTO item (id) VALUES (4)
----

query
SELECT * FROM item ORDER BY id
----
id | price | label | stock | doubled
1 | 20.25 | bolt | 4 | 2.0
2 | 1.50 | nut | 4 | 4.0
3 | NULL | cog | 4 | 6.0
4 | NULL | NULL | 9 | 8.0

exec
ALTER TABLE item ADD ticket serial
----

query
SELECT count(DISTINCT ticket) FROM item
----
count
4

exec
ALTER TABLE item DROP ticket, DROP doubled, DROP stock, ADD stock text
----

-- Each USING sees the row as it was.
exec
ALTER TABLE item ALTER price TYPE text USING label || '!', ALTER label TYPE varchar(9) USING price
----

query
SELECT * FROM item ORDER BY id
----
id | price | label | stock
1 | bolt! | 20.25 | NULL
2 | nut! | 1.50 | NULL
3 | cog! | NULL | NULL
4 | NULL | NULL | NULL

query
SELECT id FROM item WHERE upper(label) = '1.50'
----
id
2

exec
BEGIN; ALTER TABLE item ALTER label TYPE text USING price, DROP price
----

query
SELECT * FROM item WHERE id = 2
----
id | label | stock
2 | nut! | NULL

exec
ROLLBACK
----

exec
ALTER TABLE item ALTER label TYPE varchar(2)
----
ERROR 22001: value too long for type character varying(2)

exec
ALTER TABLE item ALTER price TYPE int
----
ERROR 42804: column "price" cannot be cast automatically to type integer

exec
ALTER TABLE item ALTER id TYPE bigint; INSERT INTO item (id) VALUES (10000000000)
----

exec
ALTER TABLE item ALTER id TYPE numeric USING id % 2
----
ERROR 23505: could not create unique index "item_pkey"

-- DDL is undone with its transaction, and unseen by others until it commits.
exec
BEGIN; ALTER TABLE item DROP CONSTRAINT item_pkey, DROP label; INSERT INTO item (id) VALUES (1);
  CREATE TABLE note (n int); SAVEPOINT emptied; TRUNCATE item; ROLLBACK TO emptied
----

query
SELECT count(*) FROM item WHERE id = 1
----
count
2

query session=other
SELECT to_regclass('note')
----
to_regclass
NULL

exec
ROLLBACK
----

query
SELECT id, label FROM item WHERE id = 1
----
id | label
1 | 20.25

exec
CREATE TABLE part (item bigint); INSERT INTO part VALUES (1), (NULL), (7)
----

query verbose
ALTER TABLE part ADD FOREIGN KEY (item) REFERENCES item
----
ERROR 23503: insert or update on table "part" violates foreign key constraint "part_item_fkey"
DETAIL: Key (item)=(7) is not present in table "item".

exec
DELETE FROM part WHERE item = 7; ALTER TABLE part ADD FOREIGN KEY (item) REFERENCES item
----

exec
DELETE FROM item WHERE id = 1
----
ERROR 23503: update or delete on table "item" violates foreign key constraint "part_item_fkey" on table "part"

exec
ALTER TABLE item DROP CONSTRAINT item_pkey
----
ERROR 2BP01: cannot drop constraint item_pkey on table item because other objects depend on it

query
ALTER TABLE item DROP id CASCADE
----
NOTICE: drop cascades to constraint part_item_fkey on table part
ALTER TABLE

query
SELECT count(*) FROM item
----
count
5
