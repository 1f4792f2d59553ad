exec
CREATE TABLE band (id int PRIMARY KEY, name text, fee numeric(6,2));
CREATE TABLE gig (id int, band bigint, name varchar(10));
INSERT INTO band VALUES (1, 'Ash', 10.5), (2, 'Elm', NULL), (3, 'Oak', 7);
INSERT INTO gig VALUES (1, 1, 'fair'), (2, 1, 'Elm'), (4, NULL, 'pub')
----

-- Result columns are named after the expression's most telling part.
query
SELECT 1, id, band.name, lower(name), id::text, '1'::int, CASE WHEN true THEN 1 END, (SELECT max(id) FROM gig),
  ARRAY[id], coalesce(id, 0), EXISTS (SELECT), nullif(id, 0), ROW(id), (band).fee FROM band WHERE id = 1
----
?column? | id | name | lower | id | int4 | case | max | array | coalesce | exists | nullif | row | fee
1 | 1 | Ash | ash | 1 | 1 | 1 | 4 | {1} | 1 | t | 1 | (1) | 10.50

query
SELECT name FROM band, gig
----
ERROR 42702: column reference "name" is ambiguous

query verbose
SELECT band.id FROM band b
----
ERROR 42P01: invalid reference to FROM-clause entry for table "band"
HINT: Perhaps you meant to reference the table alias "b".

query verbose
SELECT nmae FROM band
----
ERROR 42703: column "nmae" does not exist
HINT: Perhaps you meant to reference the column "band.name".

query verbose
SELECT * FROM band, (SELECT band.id) s
----
ERROR 42P01: invalid reference to FROM-clause entry for table "band"
DETAIL: There is an entry for table "band", but it cannot be referenced from this part of the query.
HINT: To reference that table, you must mark this subquery with LATERAL.

query
SELECT * FROM band, band
----
ERROR 42712: table name "band" specified more than once

query
SELECT * FROM band b (a, b, c, d)
----
ERROR 42P10: table "b" has 3 columns available but 4 columns specified

query
SELECT public.band.id FROM public.band ORDER BY 1 DESC LIMIT 1
----
id
3

-- ORDER BY prefers a result column's name, and GROUP BY an input column's.
query
SELECT -id AS id FROM band ORDER BY id
----
id
-3
-2
-1

query unordered
SELECT id / 10 AS id FROM band GROUP BY id
----
id
0
0
0

query
SELECT id AS x, name AS x FROM band ORDER BY x
----
ERROR 42702: ORDER BY "x" is ambiguous

query
SELECT id FROM band ORDER BY 2
----
ERROR 42P10: ORDER BY position 2 is not in select list

query unordered
SELECT * FROM band FULL JOIN gig USING (id)
----
id | name | fee | band | name
1 | Ash | 10.50 | 1 | fair
2 | Elm | NULL | 1 | Elm
3 | Oak | 7.00 | NULL | NULL
4 | NULL | NULL | NULL | pub

query unordered
SELECT * FROM band NATURAL JOIN gig
----
id | name | fee | band
2 | Elm | NULL | 1

query unordered
SELECT j.id, band.name FROM band JOIN gig USING (id) AS j
----
id | name
1 | Ash
2 | Elm

query
SELECT band.id FROM (band JOIN gig USING (id)) j
----
ERROR 42P01: invalid reference to FROM-clause entry for table "band"

query
SELECT * FROM band JOIN gig USING (fee)
----
ERROR 42703: column "fee" specified in USING clause does not exist in right table

-- A row that an outer join made up is NULL, and not a row of NULLs.
query unordered
SELECT b, s FROM gig LEFT JOIN band b USING (id) LEFT JOIN (SELECT 1 AS id, NULL::int) s USING (id)
----
b | s
(1,Ash,10.50) | (1,)
(2,Elm,) | NULL
NULL | NULL

query unordered
SELECT b.name, n FROM band b LEFT JOIN LATERAL generate_series(2, b.id) n ON true
----
name | n
Ash | NULL
Elm | 2
Oak | 2
Oak | 3

query
SELECT * FROM band b RIGHT JOIN LATERAL (SELECT b.id) s ON true
----
ERROR 42P10: invalid reference to FROM-clause entry for table "b"

query
SELECT * FROM ROWS FROM (generate_series(1, 2), upper('x'), unnest(ARRAY[7, 8, 9])) WITH ORDINALITY
----
generate_series | upper | unnest | ordinality
1 | X | 7 | 1
2 | NULL | 8 | 2
NULL | NULL | 9 | 3

query
SELECT * FROM band FOR UPDATE OF gig
----
ERROR 42P01: relation "gig" in FOR UPDATE clause not found in FROM clause
