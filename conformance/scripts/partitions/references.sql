exec
CREATE TABLE accounts (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF accounts FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF accounts FOR VALUES FROM (10) TO (20);
CREATE TABLE entries (account int REFERENCES accounts ON UPDATE CASCADE ON DELETE CASCADE, year int)
  PARTITION BY LIST (year);
CREATE TABLE this_year PARTITION OF entries FOR VALUES IN (2031);
INSERT INTO accounts VALUES (1), (2), (11);
INSERT INTO entries VALUES (1, 2031), (2, 2031), (11, 2031)
----

query
INSERT INTO entries VALUES (25, 2031)
----
ERROR 23503: insert or update on table "this_year" violates foreign key constraint "entries_account_fkey"

exec
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% % on %', TG_WHEN, TG_OP, TG_TABLE_NAME;
  RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER first BEFORE INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER last AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION announce()
----

-- To triggers a move is a delete and an insert, and to foreign keys an update.
query
UPDATE accounts SET id = 12 WHERE id = 1
----
NOTICE: BEFORE UPDATE on low
NOTICE: BEFORE DELETE on low
NOTICE: BEFORE INSERT on high
NOTICE: AFTER DELETE on low
NOTICE: AFTER INSERT on high
UPDATE 1

query
DELETE FROM low
----
NOTICE: BEFORE DELETE on low
NOTICE: AFTER DELETE on low
DELETE 1

query
SELECT account FROM entries ORDER BY account
----
account
11
12

query only=spandrel
ALTER TABLE accounts DETACH PARTITION high
----
ERROR 23503: insert or update on table "entries" violates foreign key constraint "entries_account_fkey"

query
DROP TABLE high
----
ERROR 2BP01: cannot drop table high because other objects depend on it

query
TRUNCATE high
----
ERROR 0A000: cannot truncate a table referenced in a foreign key constraint
