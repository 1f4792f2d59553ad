-- Many groups, scattered
SELECT l_partkey, sum(l_quantity) AS total, count(*) FROM lineitem GROUP BY 1 ORDER BY total DESC, 1 LIMIT 10;

-- Many groups of two keys
SELECT l_partkey, l_suppkey, sum(l_extendedprice) AS total FROM lineitem GROUP BY 1, 2 ORDER BY total DESC, 1, 2 LIMIT 10;

-- A group for nearly every row
SELECT l_suppkey, l_shipdate, count(*) AS n FROM lineitem GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10;

-- Groups of text
SELECT l_comment, count(*) AS n FROM lineitem GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;

-- Groups of a prefix
SELECT substr(o_comment, 1, 5), count(*) AS n FROM orders GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10;

-- Distinct count
SELECT count(DISTINCT l_partkey), count(DISTINCT l_suppkey) FROM lineitem;

-- Distinct count of text
SELECT count(DISTINCT o_comment) FROM orders;

-- Distinct count by group
SELECT l_shipmode, count(DISTINCT l_partkey), sum(l_quantity) FROM lineitem GROUP BY 1;

-- Distinct pairs
SELECT count(*) FROM (SELECT DISTINCT l_partkey, l_shipmode FROM lineitem) pairs;

-- Latest row of each group
SELECT sum(o_totalprice)
FROM (SELECT DISTINCT ON (o_custkey) o_totalprice FROM orders ORDER BY o_custkey, o_orderdate DESC, o_orderkey) latest;

-- Months
SELECT date_trunc('month', l_shipdate::timestamp), sum(l_extendedprice * (1 - l_discount)), avg(l_quantity) FROM lineitem GROUP BY 1;

-- Pivot
SELECT extract(year FROM l_shipdate), sum(l_quantity) FILTER (WHERE l_shipmode = 'AIR'),
  sum(CASE WHEN l_returnflag = 'R' THEN l_extendedprice ELSE 0 END), max(l_receiptdate - l_shipdate)
FROM lineitem GROUP BY 1;

-- Rollup
SELECT l_returnflag, l_linestatus, l_linenumber, sum(l_quantity), count(*) FROM lineitem GROUP BY ROLLUP (1, 2, 3);

-- Histogram
SELECT floor(l_extendedprice / 5000), count(*) FROM lineitem GROUP BY 1;

-- Deviation and correlation
SELECT l_shipinstruct, stddev(l_extendedprice::float8), corr(l_quantity::float8, l_extendedprice::float8) FROM lineitem GROUP BY 1;

-- Median
SELECT l_returnflag, percentile_cont(0.5) WITHIN GROUP (ORDER BY l_extendedprice::float8) FROM lineitem GROUP BY 1;

-- Least and greatest text
SELECT l_linenumber, min(l_comment), max(l_comment) FROM lineitem GROUP BY 1;

-- Search of text
SELECT count(*) FROM lineitem WHERE l_comment LIKE '%quick%foxes%';

-- Search without case
SELECT count(*) FROM orders WHERE o_comment ILIKE '%Final Deposits%';

-- Regular expression
SELECT count(*) FROM orders WHERE regexp_replace(o_comment, '^(\w+) .*$', '\1') = 'final';

-- Lengths
SELECT l_shipmode, avg(length(l_comment)) FROM lineitem GROUP BY 1;

-- Top rows by number
SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 20;

-- Top rows by text
SELECT l_orderkey, l_comment FROM lineitem ORDER BY l_comment, l_orderkey LIMIT 20;

-- Deep page
SELECT o_orderkey FROM orders ORDER BY o_totalprice, o_orderkey OFFSET 1000000 LIMIT 10;

-- Top of each group
SELECT count(*), sum(o_totalprice)
FROM (SELECT o_totalprice, row_number() OVER (PARTITION BY o_custkey ORDER BY o_totalprice DESC) AS place FROM orders) ranked
WHERE place <= 3;

-- Running total
SELECT max(total) FROM (SELECT sum(o_totalprice) OVER (PARTITION BY o_custkey ORDER BY o_orderkey) AS total FROM orders) running;

-- Gaps between rows
SELECT avg(gap) FROM (SELECT o_orderdate - lag(o_orderdate) OVER (PARTITION BY o_custkey ORDER BY o_orderdate) AS gap FROM orders) gaps;

-- Share of the group
SELECT count(*) FROM (SELECT o_totalprice, sum(o_totalprice) OVER (PARTITION BY o_custkey) AS total FROM orders) shares
WHERE o_totalprice * 4 > total;

-- Star join
SELECT n_name, p_mfgr, sum(l_extendedprice)
FROM lineitem JOIN part ON p_partkey = l_partkey JOIN supplier ON s_suppkey = l_suppkey JOIN nation ON n_nationkey = s_nationkey
GROUP BY 1, 2;

-- Join on two keys
SELECT sum(l_extendedprice - ps_supplycost * l_quantity) FROM lineitem JOIN partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey;

-- Join on text
SELECT count(*) FROM orders a JOIN orders b ON a.o_comment = b.o_comment WHERE a.o_orderdate < DATE '1993-01-01';

-- Self join
SELECT count(*) FROM orders a JOIN orders b ON a.o_custkey = b.o_custkey AND b.o_orderdate = a.o_orderdate + 1;

-- Cohorts
WITH firsts AS (SELECT o_custkey, min(o_orderdate) AS first_day FROM orders GROUP BY 1)
SELECT extract(year FROM first_day), extract(year FROM o_orderdate), count(DISTINCT o_custkey)
FROM orders JOIN firsts USING (o_custkey) GROUP BY 1, 2;

-- Above the group's mean
SELECT count(*) FROM orders a WHERE o_totalprice > (SELECT avg(o_totalprice) FROM orders b WHERE b.o_custkey = a.o_custkey);

-- Difference of sets
SELECT count(*) FROM (
  SELECT l_partkey FROM lineitem WHERE l_shipdate < DATE '1993-01-01' EXCEPT SELECT l_partkey FROM lineitem WHERE l_shipdate >= DATE '1998-01-01'
) dropped;

-- Union
SELECT count(*) FROM (SELECT o_custkey, o_orderdate FROM orders UNION SELECT l_partkey, l_shipdate FROM lineitem WHERE l_quantity < 10) pairs;
