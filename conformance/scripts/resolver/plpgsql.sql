exec
CREATE TABLE account (id int PRIMARY KEY, owner text, balance numeric(8,2) CHECK (balance >= 0));
INSERT INTO account VALUES (1, 'ann', 100), (2, 'bo', 5);
CREATE TABLE journal (entry text)
----

query
DO $$
<<main>> DECLARE total int := 0; grid int[] := '{{1,2},{3,4}}'; line int[];
BEGIN
  <<outer_loop>> FOR i IN REVERSE 9..1 BY 2 LOOP
    CONTINUE WHEN i = 7;
    WHILE true LOOP EXIT outer_loop WHEN i = 3; EXIT; END LOOP;
    total := total + i;
  END LOOP;
  FOREACH line SLICE 1 IN ARRAY grid LOOP line[2] := '9'; RAISE NOTICE '%', line; END LOOP;
  DECLARE total text := 'inner'; BEGIN RAISE NOTICE '% % 100%%', total, main.total; END;
  CASE total WHEN 1, 14 THEN RAISE NOTICE 'matched'; END CASE;
END $$
----
NOTICE: {1,9}
NOTICE: {3,9}
NOTICE: inner 14 100%
NOTICE: matched
DO

-- A handler undoes what its block wrote, but not what it assigned.
exec
CREATE FUNCTION pay(payer int, payee int, amount numeric, OUT outcome text, OUT steps int) LANGUAGE plpgsql AS $$
BEGIN
  steps := 0;
  UPDATE account SET balance = balance + amount WHERE id = payee;
  IF NOT FOUND THEN RAISE no_data_found USING MESSAGE = 'nobody'; END IF;
  steps := steps + 1;
  UPDATE account SET balance = balance - amount WHERE id = payer;
  outcome := 'paid';
EXCEPTION
  WHEN integrity_constraint_violation THEN GET STACKED DIAGNOSTICS outcome = CONSTRAINT_NAME;
  WHEN OTHERS THEN outcome := SQLSTATE || ' ' || SQLERRM;
END $$
----

query
SELECT pay(2, 1, 50), pay(1, 3, 1), pay(1, 2, 10.555)
----
pay | pay | pay
(account_balance_check,1) | ("P0002 nobody",0) | (paid,1)

query
SELECT * FROM account ORDER BY id
----
id | owner | balance
1 | ann | 89.45
2 | bo | 15.56

exec
CREATE FUNCTION above(least_balance numeric) RETURNS SETOF account LANGUAGE plpgsql AS $$
DECLARE each account%ROWTYPE; found_row record;
BEGIN
  FOR found_row IN EXECUTE 'SELECT * FROM account WHERE balance > $1' USING least_balance LOOP
    each := found_row;
    each.owner := upper(each.owner);
    RETURN NEXT each;
  END LOOP;
  RETURN QUERY SELECT * FROM account a WHERE a.balance <= least_balance;
END $$
----

query
SELECT * FROM above(50)
----
id | owner | balance
1 | ANN | 89.45
2 | bo | 15.56

query
DO $$ DECLARE id int; BEGIN PERFORM 1 FROM account WHERE id = 1; END $$
----
ERROR 42702: column reference "id" is ambiguous

query
DO $$ DECLARE n int; BEGIN SELECT id INTO STRICT n FROM account; END $$
----
ERROR P0003: query returned more than one row

query
DO $$ BEGIN SELECT 1; END $$
----
ERROR 42601: query has no destination for result data

-- Nothing but a type may follow a variable's name.
query
DO $$ DECLARE n int + 1; BEGIN END $$
----
ERROR 42601: syntax error at or near "+"

query
DO $$ DECLARE n int IS NULL; BEGIN END $$
----
ERROR 42601: syntax error at or near "IS"

query
DO $$ DECLARE n int -- a comment
:= 3; BEGIN RAISE NOTICE '%', n; END $$
----
NOTICE: 3
DO

query
DO $$ DECLARE n CONSTANT int := 1; BEGIN n := 2; END $$
----
ERROR 22005: variable "n" is declared CONSTANT

query
DO $$
DECLARE owners SCROLL CURSOR (from_id int) FOR SELECT owner FROM account WHERE id >= from_id ORDER BY id; who text;
BEGIN OPEN owners(1); FETCH LAST FROM owners INTO who; FETCH PRIOR FROM owners INTO who; CLOSE owners; RAISE NOTICE '%', who; END $$
----
NOTICE: ann
DO

exec
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_LEVEL = 'ROW' THEN NEW.owner := NEW.owner || TG_ARGV[0]; RETURN NEW; END IF;
  INSERT INTO journal SELECT TG_OP || ' ' || string_agg(owner, ',' ORDER BY id) FROM changed;
  RETURN NULL;
END $$;
CREATE TRIGGER mark BEFORE UPDATE ON account FOR EACH ROW EXECUTE FUNCTION note('!');
CREATE TRIGGER sum_up AFTER UPDATE ON account REFERENCING NEW TABLE changed EXECUTE FUNCTION note();
UPDATE account SET balance = 0
----

query
TABLE journal
----
entry
UPDATE ann!,bo!

-- Each transaction that a procedure commits stays, even if it fails later.
exec
CREATE PROCEDURE fill(INOUT done int) LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1..4 LOOP
    INSERT INTO journal VALUES (i);
    IF i = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
  END LOOP;
  INSERT INTO journal VALUES ('last');
  done := 10 / done;
END $$;
TRUNCATE journal
----

query
CALL fill(0)
----
ERROR 22012: division by zero

query
CALL fill(2)
----
done
5

query
SELECT entry, count(*) FROM journal GROUP BY 1 ORDER BY 1
----
entry | count
1 | 2
3 | 2
4 | 2
last | 1

exec
BEGIN
----

query
CALL fill(1)
----
ERROR 2D000: invalid transaction termination

exec
ROLLBACK
----

exec
CREATE FUNCTION times(numeric, numeric) RETURNS numeric LANGUAGE plpgsql STRICT AS 'BEGIN RETURN $1 * $2; END';
CREATE AGGREGATE product(numeric) (stype = numeric, sfunc = times);
CREATE AGGREGATE how_many(numeric) (stype = numeric[], sfunc = array_append, initcond = '{}', finalfunc = cardinality)
----

query
SELECT product(n), product(n) FILTER (WHERE n > 9), how_many(n) FROM (VALUES (2), (NULL), (3.5)) v (n)
----
product | product | how_many
7.0 | NULL | 3

query
SELECT n, product(n) OVER (ORDER BY n) FROM generate_series(1, 4) n
----
n | product
1 | 1
2 | 2
3 | 6
4 | 24

-- An array is changed in place only while nothing else has seen it.
query
DO $$ DECLARE a int[]; kept int[]; BEGIN FOR i IN 1..4 LOOP a[i] := i; IF i = 2 THEN kept := a; END IF; a := a || 0; a[1] := -i; END LOOP; RAISE NOTICE '% %', a, kept; END $$
----
NOTICE: {-4,2,3,4,0} {-1,2}
DO

exec
SET statement_timeout = '50ms'
----

query
DO $$ BEGIN LOOP END LOOP; EXCEPTION WHEN OTHERS THEN NULL; END $$
----
ERROR 57014: canceling statement due to statement timeout

exec
RESET statement_timeout
----

exec
DO $$ DECLARE each_account CURSOR FOR SELECT * FROM account FOR UPDATE;
BEGIN FOR r IN each_account LOOP UPDATE account SET balance = r.id WHERE CURRENT OF each_account; END LOOP; END $$
----

query
SELECT id, balance FROM account ORDER BY id
----
id | balance
1 | 1.00
2 | 2.00
