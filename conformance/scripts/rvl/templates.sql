-- View templates, read through spandrel.view from PostgreSQL's dialect.
exec only=spandrel
SET spandrel.dialect = 'postgresql'
----

exec only=spandrel
CREATE TABLE sales (id int PRIMARY KEY, shop text, item text, amount int);
  CREATE TABLE old_sales (LIKE sales);
  ALTER TABLE sales ALTER amount SET (aggregation = 'sum');
  ALTER TABLE old_sales ALTER amount SET (aggregation = 'sum');
  INSERT INTO sales VALUES (1, 'north', 'tea', 1), (2, 'north', 'jam', 2), (3, 'south', 'tea', 4), (4, 'shop', 'jam', 8);
  INSERT INTO old_sales VALUES (1, 'north', 'tea', 16)
----

exec only=spandrel
CREATE VIEW TEMPLATE at_least<source, params> {
  one = SELECT $params.column FROM $source;
  both = one UNION SELECT $params.column FROM old_sales
  return SELECT * FROM both WHERE $params.column >= $params.least;
  };
  CREATE VIEW TEMPLATE report<params> {
  source = if ($params.when.old) { old_sales; } else if ($params.shop IS NULL) { sales; }
  else { SELECT * FROM sales WHERE shop = $params.shop; };
  return SELECT * EXCEPT (id), 1 AS Receipts [aggregation = "sum"] FROM source;
  };
  CREATE VIEW TEMPLATE tea<params> {
  just_tea = SELECT * FROM report<$params> WHERE item IN UNNEST(['tea']);
  output result = at_least<just_tea, JSON '{"column": "shop", "least": "n"}'>;
  }
----

query only=spandrel
SELECT item, amount, receipts FROM spandrel.view('report') ORDER BY item
----
item | amount | receipts
jam | 10 | 2
tea | 5 | 2

query only=spandrel
SELECT amount FROM spandrel.view('report', '{"when": {"old": true}}')
----
amount
16

-- A column in WHERE is used too.
query only=spandrel
SELECT r.amount FROM spandrel.view('Report', '{}') r WHERE item IN ('tea', 'jam') ORDER BY 1
----
amount
5
10

query only=spandrel
SELECT * FROM spandrel.view('report', jsonb '{"shop": "south"}')
----
shop | item | amount | receipts
south | tea | 4 | 1

-- The members of an object that is built in the call may be the query's own parameters.
exec only=spandrel
CREATE VIEW TEMPLATE of_item<params> { return SELECT $params.by, amount FROM sales WHERE item = $params.item; };
  PREPARE by_shop AS SELECT * FROM spandrel.view('of_item', jsonb_build_object('by', 'shop', 'item', $1)) ORDER BY 1
----

query only=spandrel
EXECUTE by_shop('tea')
----
shop | amount
north | 1
south | 4

exec only=spandrel
PREPARE by_any AS SELECT * FROM spandrel.view('of_item', jsonb_build_object('by', $1, 'item', 'tea'))
----
ERROR 0A000: a query's parameter for $params.by, which may name a column, is not supported

-- A parameter that is compared with a column is a value, whatever it holds.
query only=spandrel
SELECT amount FROM spandrel.view('report', '{"shop": "shop"}')
----
amount
8

query only=spandrel
SELECT shop FROM spandrel.view('report', $${"shop": "x' OR TRUE --"}$$)
----
shop

query only=spandrel
SELECT * FROM spandrel.view('at_least', '{"source": "sales", "params": {"column": "id", "least": 3}}') ORDER BY 1
----
id
3
4

query only=spandrel
SELECT * FROM spandrel.view('at_least', '{"source": "public.sales", "params": {"column": "amount", "least": 31}}')
----
amount
31

query only=spandrel
SELECT * FROM spandrel.view('tea') ORDER BY 1
----
shop
north
south

query verbose only=spandrel
SELECT * FROM spandrel.view('at_least', '{"source": "sales; DROP TABLE sales", "params": {}}')
----
ERROR 42P01: relation "sales; drop table sales" does not exist
CONTEXT: view template at_least

query verbose only=spandrel
SELECT * FROM spandrel.view('at_least', '{"source": "sales", "params": {"column": "id, shop"}}')
----
ERROR 42703: column "id, shop" does not exist
CONTEXT: view template at_least

query verbose only=spandrel
SELECT * FROM spandrel.view('at_least', '{"source": "sales", "params": {"column": "id"}}')
----
ERROR 42P02: parameter $params.least was not given
CONTEXT: view template at_least

query only=spandrel
SELECT * FROM spandrel.view('missing')
----
ERROR 42P01: view template "missing" does not exist

exec only=spandrel
CREATE VIEW TEMPLATE endless { return endless; }
----

query only=spandrel
SELECT * FROM spandrel.view('endless')
----
ERROR 54001: statement is nested too deeply

exec only=spandrel
CREATE VIEW totals AS SELECT shop, amount FROM spandrel.view('report'); UPDATE sales SET amount = 100 WHERE id = 1
----

query only=spandrel
SELECT * FROM totals WHERE shop = 'north'
----
shop | amount
north | 102

query only=spandrel
SELECT pg_get_viewdef('totals')
----
pg_get_viewdef
 SELECT shop,\n    amount\n   FROM spandrel.view('report');

exec only=spandrel
DROP VIEW TEMPLATE report
----
ERROR 2BP01: cannot drop function report() because other objects depend on it

exec only=spandrel
CREATE OR REPLACE VIEW TEMPLATE endless { return SELECT shop FROM old_sales; }; CREATE ROLE template_reader; SET ROLE template_reader
----

query only=spandrel
SELECT * FROM spandrel.view('endless')
----
ERROR 42501: permission denied for table old_sales

exec only=spandrel
RESET ROLE; DROP ROLE template_reader
----

query only=spandrel
SELECT * FROM spandrel.view('endless')
----
shop
north

exec only=spandrel
DROP VIEW TEMPLATE endless; DROP VIEW TEMPLATE IF EXISTS endless; CREATE VIEW template AS SELECT 1; DROP VIEW template CASCADE
----
