exec
CREATE TABLE sale (id int PRIMARY KEY, shop text, day int, total int, note json);
INSERT INTO sale VALUES (1, 'n', 1, 10, '1'), (2, 'n', 2, 20, '2'), (3, 's', 2, 5, '3'), (4, NULL, 5, NULL, NULL)
----

query
SELECT shop, total FROM sale GROUP BY shop
----
ERROR 42803: column "sale.total" must appear in the GROUP BY clause or be used in an aggregate function

-- A primary key determines the other columns, even those that cannot be grouped by.
query unordered
SELECT id, shop, note, count(*) FROM sale GROUP BY id
----
id | shop | note | count
1 | n | 1 | 1
2 | n | 2 | 1
3 | s | 3 | 1
4 | NULL | NULL | 1

query unordered
SELECT (day + 1) * 2, sum(total) FILTER (WHERE shop = 'n') FROM sale GROUP BY day + 1 HAVING count(*) < 2
----
?column? | sum
12 | NULL
4 | 10

query
SELECT 1 FROM sale WHERE sum(total) > 1
----
ERROR 42803: aggregate functions are not allowed in WHERE

query
SELECT max(sum(total)) FROM sale
----
ERROR 42803: aggregate function calls cannot be nested

query
SELECT count(*) FROM sale GROUP BY 1
----
ERROR 42803: aggregate functions are not allowed in GROUP BY

-- An aggregate of outer columns belongs to the outer query.
query
SELECT (SELECT sum(s.total)) FROM sale s
----
sum
35

query unordered
SELECT shop, grouping(shop, day), day, sum(total), (SELECT shop || '!') FROM sale GROUP BY ROLLUP (shop, day)
----
shop | grouping | day | sum | ?column?
NULL | 0 | 5 | NULL | NULL
NULL | 1 | NULL | NULL | NULL
NULL | 3 | NULL | 35 | NULL
n | 0 | 1 | 10 | n!
n | 0 | 2 | 20 | n!
n | 1 | NULL | 30 | n!
s | 0 | 2 | 5 | s!
s | 1 | NULL | 5 | s!

query unordered
SELECT count(*) FROM sale WHERE false GROUP BY GROUPING SETS ((), shop, ())
----
count
0
0

query
SELECT string_agg(DISTINCT shop, ',' ORDER BY shop DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY total),
  rank(15) WITHIN GROUP (ORDER BY total) FROM sale
----
string_agg | percentile_disc | rank
s,n | 10 | 3

query
SELECT id, sum(total) OVER (w RANGE 1 PRECEDING), rank() OVER w, count(*) OVER (PARTITION BY shop)
FROM sale WINDOW w AS (ORDER BY day) ORDER BY id
----
id | sum | rank | count
1 | 10 | 1 | 2
2 | 35 | 2 | 2
3 | 35 | 2 | 1
4 | NULL | 4 | 1

query
SELECT shop, sum(sum(total)) OVER (ORDER BY shop) FROM sale GROUP BY shop ORDER BY shop
----
shop | sum
n | 30
s | 35
NULL | 35

query
SELECT sum(total) OVER (ORDER BY day RANGE -1 PRECEDING) FROM sale
----
ERROR 22013: invalid preceding or following size in window function

query
SELECT 1 FROM sale WHERE rank() OVER () = 1
----
ERROR 42P20: window functions are not allowed in WHERE

query
SELECT rank() FROM sale
----
ERROR 42809: window function rank requires an OVER clause

query
SELECT DISTINCT ON (shop) shop, id FROM sale ORDER BY shop, total DESC
----
shop | id
n | 2
s | 3
NULL | 4

query
SELECT DISTINCT shop FROM sale ORDER BY day
----
ERROR 42P10: for SELECT DISTINCT, ORDER BY expressions must appear in select list

query
SELECT day FROM sale ORDER BY day FETCH FIRST 2 ROWS WITH TIES
----
day
1
2
2

-- Set-returning functions advance side by side, and nested ones multiply.
query
SELECT generate_series(1, 3), generate_series(1, generate_series(1, 2))
----
generate_series | generate_series
1 | 1
2 | 1
2 | 2

query unordered
SELECT generate_series(1, day) AS n, count(*) FROM sale GROUP BY n
----
n | count
1 | 4
2 | 3
3 | 1
4 | 1
5 | 1

-- The sort key of a numeric(p, s) column is a scaled integer, and the argument is not.
exec
CREATE TABLE priced (price numeric(6, 2));
INSERT INTO priced SELECT n * 37 % 100 / 4.0 FROM generate_series(1, 100) AS n
----

query
SELECT percentile_disc(0.1) WITHIN GROUP (ORDER BY price DESC) AS disc, percentile_cont(0.25) WITHIN GROUP (ORDER BY price) AS cont FROM priced
----
disc | cont
22.50 | 6.1875
