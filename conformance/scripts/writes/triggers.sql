exec
CREATE TABLE items (id int PRIMARY KEY, price numeric(6,2), doubled numeric GENERATED ALWAYS AS (price * 2) STORED, note text);
CREATE INDEX ON items (note);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  RAISE NOTICE '% % % %: % -> %', TG_NAME, TG_WHEN, TG_LEVEL, TG_OP, OLD, NEW; RETURN coalesce(NEW, OLD); END $$;
CREATE FUNCTION adjust() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF NEW.price < 0 THEN RETURN NULL; END IF;
  NEW.price := NEW.price / 3; NEW.note := 'seen ' || (SELECT count(*) FROM items); RETURN NEW; END $$;
CREATE TRIGGER a BEFORE INSERT OR UPDATE ON items FOR EACH ROW EXECUTE FUNCTION adjust();
CREATE TRIGGER b AFTER UPDATE OF price OR DELETE ON items FOR EACH ROW WHEN (OLD.id > 1) EXECUTE FUNCTION announce();
CREATE TRIGGER c BEFORE UPDATE OR TRUNCATE ON items EXECUTE FUNCTION announce()
----

-- A BEFORE trigger sees the statement's earlier rows, may skip its row, and decides what is generated, indexed and returned.
query
INSERT INTO items (id, price) VALUES (1, 10), (2, -1), (3, 30) RETURNING *
----
id | price | doubled | note
1 | 3.33 | 6.66 | seen 0
3 | 10.00 | 20.00 | seen 1
INSERT 0 2

query
UPDATE items SET price = price + 1
----
NOTICE: c BEFORE STATEMENT UPDATE: <NULL> -> <NULL>
NOTICE: b AFTER ROW UPDATE: (3,10.00,20.00,"seen 1") -> (3,3.67,7.34,"seen 2")
UPDATE 2

query
UPDATE items SET id = id WHERE id = 3
----
NOTICE: c BEFORE STATEMENT UPDATE: <NULL> -> <NULL>
UPDATE 1

query
SELECT id FROM items WHERE note = 'seen 2' ORDER BY 1
----
id
1
3

query
INSERT INTO items (id, price) VALUES (3, 9), (4, 9) ON CONFLICT (id) DO UPDATE SET price = excluded.price RETURNING *
----
NOTICE: c BEFORE STATEMENT UPDATE: <NULL> -> <NULL>
NOTICE: b AFTER ROW UPDATE: (3,1.22,2.44,"seen 2") -> (3,1.00,2.00,"seen 2")
id | price | doubled | note
3 | 1.00 | 2.00 | seen 2
4 | 3.00 | 6.00 | seen 2
INSERT 0 2

exec
CREATE FUNCTION summarize() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  RAISE NOTICE 'gone: %', (SELECT array_agg(id ORDER BY id) FROM gone); RETURN NULL; END $$;
CREATE TRIGGER d AFTER DELETE ON items REFERENCING OLD TABLE AS gone EXECUTE FUNCTION summarize()
----

query
DELETE FROM items WHERE id < 4
----
NOTICE: b AFTER ROW DELETE: (3,1.00,2.00,"seen 2") -> <NULL>
NOTICE: gone: {1,3}
DELETE 2

query
TRUNCATE items
----
NOTICE: c BEFORE STATEMENT TRUNCATE: <NULL> -> <NULL>
TRUNCATE TABLE

-- A row that a trigger has changed is not written again from its old version.
exec
CREATE TABLE pairs (id int PRIMARY KEY, n int); INSERT INTO pairs VALUES (1, 0);
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN UPDATE pairs SET n = n + 1; RETURN OLD; END $$;
CREATE TRIGGER meddle BEFORE DELETE ON pairs FOR EACH ROW EXECUTE FUNCTION meddle()
----

query
DELETE FROM pairs
----
ERROR 27000: tuple to be deleted was already modified by an operation triggered by the current command

exec
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON pairs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION announce();
BEGIN; INSERT INTO pairs VALUES (2, 0)
----

query
COMMIT
----
NOTICE: late AFTER ROW INSERT: <NULL> -> (2,0)
COMMIT

-- Rows are written in batches while a trigger only computes, which it must not be able to tell.
exec
CREATE TABLE tallied (id int PRIMARY KEY, seen bigint);
CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.id % 3 = 0 THEN NEW.seen := (SELECT count(*) FROM tallied); END IF;
  IF NEW.id = 5 THEN
    BEGIN
      NEW.seen := (SELECT count(*) FROM tallied);
      PERFORM 1 / (NEW.id - 5);
    EXCEPTION WHEN division_by_zero THEN NULL;
    END;
  END IF;
  IF NEW.id < 0 THEN NEW.seen := 1 / (NEW.id + 1); END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER tally BEFORE INSERT ON tallied FOR EACH ROW EXECUTE FUNCTION tally();
INSERT INTO tallied SELECT generate_series(1, 9)
----

query
SELECT count(*), array_agg(seen ORDER BY id) FROM tallied
----
count | array_agg
9 | {NULL,NULL,2,NULL,4,5,NULL,NULL,8}
