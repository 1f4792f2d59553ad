exec
CREATE TABLE base (id int PRIMARY KEY, price numeric(6,2) DEFAULT 1, hidden text DEFAULT 'h');
CREATE VIEW cheap AS SELECT price AS cost, id, price * 2 AS doubled, (SELECT count(*) FROM base) AS total FROM base WHERE price < 10;
CREATE VIEW positive AS SELECT id, cost FROM cheap WHERE cost > 0 WITH LOCAL CHECK OPTION;
CREATE VIEW strict AS SELECT * FROM positive WITH CASCADED CHECK OPTION;
ALTER VIEW positive ALTER cost SET DEFAULT 2
----

query
INSERT INTO cheap VALUES (5, 1), (50, 2) RETURNING *
----
cost | id | doubled | total
5.00 | 1 | 10.00 | 0
50.00 | 2 | 100.00 | 0
INSERT 0 2

query
INSERT INTO positive (id) VALUES (3) RETURNING *
----
id | cost
3 | 2.00
INSERT 0 1

query
INSERT INTO positive VALUES (4, 40)
----
INSERT 0 1

query verbose
INSERT INTO positive VALUES (5, 0)
----
ERROR 44000: new row violates check option for view "positive"
DETAIL: Failing row contains (5, 0.00, h).

query verbose
INSERT INTO strict VALUES (5, 40)
----
ERROR 44000: new row violates check option for view "cheap"
DETAIL: Failing row contains (5, 40.00, h).

query unordered
UPDATE cheap SET cost = doubled + total RETURNING id, cost
----
id | cost
1 | 14.00
3 | 8.00
UPDATE 2

query
UPDATE cheap SET doubled = 1
----
ERROR 0A000: cannot update column "doubled" of view "cheap"

query
INSERT INTO positive VALUES (3, 1) ON CONFLICT (id) DO UPDATE SET cost = excluded.cost RETURNING *
----
id | cost
3 | 1.00
INSERT 0 1

query
DELETE FROM strict
----
DELETE 1

query
SELECT * FROM base ORDER BY id
----
id | price | hidden
1 | 14.00 | h
2 | 50.00 | h
4 | 40.00 | h

exec
CREATE VIEW totals AS SELECT hidden, sum(price) AS total FROM base GROUP BY hidden
----

query
DELETE FROM totals
----
ERROR 55000: cannot delete from view "totals"

exec
CREATE FUNCTION spread() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE base SET price = price * NEW.total / OLD.total; NEW.hidden := 'done'; RETURN NEW; END $$;
CREATE TRIGGER spread INSTEAD OF UPDATE ON totals FOR EACH ROW EXECUTE FUNCTION spread()
----

query
UPDATE totals SET total = total * 2 RETURNING *
----
hidden | total
done | 208.00
UPDATE 1

query
SELECT * FROM totals
----
hidden | total
h | 208.00

exec
CREATE VIEW small_totals AS SELECT * FROM totals WHERE total < 1000 WITH CHECK OPTION; UPDATE small_totals SET total = 5000
----
ERROR 44000: new row violates check option for view "small_totals"
