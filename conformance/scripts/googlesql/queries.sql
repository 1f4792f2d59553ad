-- GoogleSQL's query syntax and DML.
exec only=spandrel
SET spandrel.dialect = 'googlesql'
----

exec only=spandrel
CREATE TABLE Shops (ShopId INT64 NOT NULL, Name STRING(20), Tags ARRAY<STRING(MAX)>) PRIMARY KEY (ShopId);
  CREATE TABLE Orders (ShopId INT64 NOT NULL, N INT64 NOT NULL, Total INT64, Price NUMERIC) PRIMARY KEY (ShopId, N),
  INTERLEAVE IN PARENT Shops ON DELETE CASCADE;
  CREATE INDEX ShopsByName ON Shops (Name)
----

query only=spandrel
INSERT Shops (ShopId, Name, Tags) VALUES (1, "Ash", ['a', 'b']), (2, NULL, []), (3, 'Elm', NULL)
----
INSERT 0 3

query only=spandrel
INSERT INTO Orders (ShopId, N, Total, Price) VALUES (1, 1, 5, 0.1), (1, 2, 8, 1234567890123456789.123456789), (3, 1, NULL, 2)
----
INSERT 0 3

query only=spandrel
SELECT * FROM shops@{FORCE_INDEX=ShopsByName} ORDER BY NAME
----
ShopId | Name | Tags
2 | NULL | {}
1 | Ash | {a,b}
3 | Elm | NULL

query only=spandrel
@{USE_ADDITIONAL_PARALLELISM=TRUE} SELECT s.* EXCEPT (tags) REPLACE (UPPER(Name) AS name), o.total
  FROM Shops s HASH JOIN@{FORCE_JOIN_ORDER=TRUE} Orders o USING (shopid) ORDER BY Total DESC LIMIT 2 OFFSET 1
----
ShopId | name | total
1 | ASH | 5
3 | ELM | NULL

query only=spandrel
SELECT ShopId, tag, place FROM Shops s LEFT JOIN s.Tags tag WITH OFFSET AS place ORDER BY 1, place DESC
----
ShopId | tag | place
1 | b | 1
1 | a | 0
2 | NULL | NULL
3 | NULL | NULL

query only=spandrel
SELECT ShopId FROM Shops WHERE EXISTS (SELECT 1 FROM Shops.Tags t WHERE t = 'b')
----
ShopId
1

query only=spandrel
SELECT *, p.Y FROM UNNEST([STRUCT(1 AS x, 'a' AS Y), (2, 'b')]) p WITH OFFSET
----
x | Y | offset | Y
1 | a | 0 | a
2 | b | 1 | b

query only=spandrel
SELECT ShopId, ARRAY(SELECT AS STRUCT N, Total FROM Orders o WHERE o.ShopId = s.ShopId ORDER BY N DESC) AS orders FROM Shops s ORDER BY 1
----
ShopId | orders
1 | {"(2,8)","(1,5)"}
2 | {}
3 | {"(1,)"}

query only=spandrel
SELECT v.a FROM (SELECT AS VALUE STRUCT(N AS a) FROM Orders WHERE ShopId = 3) v
----
a
1

query types only=spandrel
SELECT ShopId AS k, SUM(Total) AS Total, AVG(Total) mean, COUNTIF(Total > 5) big, SUM(Price) price FROM Orders GROUP BY k HAVING Total IS NOT NULL ORDER BY -SUM(Total)
----
k:int8 | Total:int8 | mean:float8 | big:int8 | price:numeric
1 | 13 | 6.5 | 1 | 1234567890123456789.223456789

query only=spandrel
SELECT STRING_AGG(CAST(N AS STRING) ORDER BY N DESC LIMIT 2) a, ARRAY_AGG(Total IGNORE NULLS ORDER BY Total) b, ANY_VALUE(N HAVING MAX Total) c,
  ARRAY_CONCAT_AGG([N, N] ORDER BY N) d, LOGICAL_AND(N > 0) e, COUNT(DISTINCT N) f, VAR_SAMP(Total) g FROM Orders
----
a | b | c | d | e | f | g
2,1 | {5,8} | 2 | {1,1,1,1,2,2} | t | 2 | 4.5

query only=spandrel
SELECT ShopId, COUNT(*) n FROM Orders GROUP BY ROLLUP (ShopId) ORDER BY ShopId
----
ShopId | n
NULL | 3
1 | 2
3 | 1

query only=spandrel
SELECT N, RANK() OVER w r, SUM(Total) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) s, LAG(N, 1, 0) OVER w l FROM Orders WINDOW w AS (ORDER BY Total) ORDER BY r
----
N | r | s | l
1 | 1 | NULL | 0
1 | 2 | 5 | 1
2 | 3 | 13 | 1

query only=spandrel
SELECT DISTINCT 'x' AS label, ShopId FROM Orders ORDER BY label, ShopId DESC
----
label | ShopId
x | 3
x | 1

query only=spandrel
WITH RECURSIVE up AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM up WHERE n < 3) (SELECT n FROM up EXCEPT DISTINCT SELECT 2) UNION ALL SELECT 0.5 ORDER BY -n
----
n
3
1
0.5

query only=spandrel
SELECT 1 UNION ALL SELECT 2 UNION DISTINCT SELECT 3
----
ERROR 42601: syntax error: different set operations must be parenthesized

query only=spandrel
SELECT (SELECT COUNT(*) FROM Orders TABLESAMPLE RESERVOIR (2 ROWS)) a, (SELECT COUNT(*) FROM (SELECT 1) TABLESAMPLE BERNOULLI (100 PERCENT)) b
----
a | b
2 | 1

query only=spandrel
EXPLAIN (COSTS OFF) SELECT Total FROM Orders WHERE (ShopId, N) = (1, 2)
----
QUERY PLAN
DistributedUnion shops  shards: shopid = 1
  Scan orders  seek: shopid = 1 AND n = 2

query unordered only=spandrel
INSERT OR UPDATE Shops (ShopId, Name) VALUES (1, 'Oak'), (4, 'Fir') THEN RETURN WITH ACTION *
----
ShopId | Name | Tags | ACTION
1 | Oak | {a,b} | UPDATE
4 | Fir | NULL | INSERT
INSERT 0 2

query only=spandrel
INSERT OR IGNORE INTO Shops (ShopId, Name) VALUES (1, 'Yew'), (5, 'Yew') THEN RETURN ShopId
----
ShopId
5
INSERT 0 1

query only=spandrel
INSERT Orders (ShopId, N, Total) VALUES (1, 1, 10) ON CONFLICT (ShopId, N) DO UPDATE SET Total = Orders.Total + excluded.Total THEN RETURN Total
----
Total
15
INSERT 0 1

query only=spandrel
UPDATE Orders o SET o.Total = DIV(Total, 2), Price = DEFAULT WHERE N = 2 THEN RETURN Total, Price
----
Total | Price
4 | NULL
UPDATE 1

query verbose only=spandrel
UPDATE Orders SET Total = Total / 2 WHERE TRUE
----
ERROR 42804: value of type FLOAT64 cannot be assigned to column "total" of type INT64
HINT: Use CAST to convert it.

query only=spandrel
UPDATE Shops SET Name = 1 WHERE TRUE
----
ERROR 42804: value of type INT64 cannot be assigned to column "name" of type STRING

query only=spandrel
DELETE Shops
----
ERROR 42601: DELETE must have a WHERE clause

query only=spandrel
DELETE Shops WHERE ShopId = 1 THEN RETURN Name
----
Name
Oak
DELETE 1

query only=spandrel
SELECT ShopId, N FROM Orders
----
ShopId | N
3 | 1

-- A statement about pg_catalog is PostgreSQL's in every session.
query only=spandrel
SELECT "relname"::text, 7 / 2 AS whole FROM pg_catalog.pg_class WHERE relname ~ '^shops$'
----
relname | whole
shops | 3

query only=spandrel
SELECT 'it\'s from pg_class --' AS text, 7 / 2 AS half
----
text | half
it's from pg_class -- | 3.5

-- Names and types that only PostgreSQL's dialect can make.
exec only=spandrel
SET spandrel.dialect = 'postgresql'; CREATE TABLE "Legacy" ("Id" int PRIMARY KEY, small smallint); SET spandrel.dialect = 'googlesql'
----

query only=spandrel
INSERT legacy (id, small) VALUES (2000000000, 7) THEN RETURN LEGACY.ID * id AS square, MOD(id, small) AS rest
----
square | rest
4000000000000000000 | 5
INSERT 0 1

-- A float is sorted by two keys, of which the first puts NaN below the numbers. Its subquery is run once for both.
exec only=spandrel
CREATE TABLE Readings (Id INT64 NOT NULL, Level FLOAT64) PRIMARY KEY (Id);
INSERT Readings (Id, Level) VALUES (1, 2.5), (2, CAST('nan' AS FLOAT64)), (3, -1)
----

query only=spandrel
SELECT ARRAY_AGG(r.Id ORDER BY (SELECT Level FROM Readings WHERE Id = r.Id)) AS ids FROM Readings r
----
ids
{2,3,1}

query only=spandrel
SELECT Id, RANK() OVER (ORDER BY (SELECT Level FROM Readings WHERE Id = r.Id)) AS place FROM Readings r ORDER BY Id
----
Id | place
1 | 3
2 | 1
3 | 2
