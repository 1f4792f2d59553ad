-- How far each operator lets a DistributedUnion rise.

exec only=spandrel
CREATE TABLE customer (ckey int8 PRIMARY KEY, name text, city text)
----

exec only=spandrel
CREATE TABLE sales (ckey int8, skey int8, type text, amount int8, PRIMARY KEY (ckey, skey)) INTERLEAVE IN PARENT customer
----

exec only=spandrel
CREATE TABLE visits (ckey int8 PRIMARY KEY, times int)
----

exec only=spandrel
INSERT INTO customer SELECT n, 'n' || n, 'c' || n % 5 FROM generate_series(1, 300) n
----

exec only=spandrel
INSERT INTO sales SELECT c, s, 't' || s, c * s FROM generate_series(1, 290) c, generate_series(1, 3) s
----

exec only=spandrel
INSERT INTO visits SELECT n, n FROM generate_series(1, 300) n
----

exec only=spandrel
SELECT spandrel.split('customer', 100), spandrel.split('customer', 200)
----

-- Groups on the sharding key stay on their shard.
query only=spandrel
EXPLAIN (COSTS off) SELECT ckey, sum(amount) FROM sales GROUP BY ckey
----
QUERY PLAN
DistributedUnion customer
  GroupBy  by: ckey  compute: sum(amount)
    Scan sales

-- Other groups have a local and a final phase.
query only=spandrel
EXPLAIN (COSTS off) SELECT type, avg(amount), count(*) FROM sales GROUP BY type
----
QUERY PLAN
Project sum / count
  GroupBy final  by: type  compute: sum(amount), count(amount), count(*)
    DistributedUnion customer
      GroupBy local  by: type  compute: sum(amount), count(amount), count(*)
        Scan sales

query unordered only=spandrel
SELECT type, avg(amount), count(*) FROM sales GROUP BY type
----
type | avg | count
t1 | 145.5000000000000000 | 290
t2 | 291.0000000000000000 | 290
t3 | 436.5000000000000000 | 290

-- A DISTINCT aggregate ships each value once.
query only=spandrel
EXPLAIN (COSTS off) SELECT count(DISTINCT type), sum(amount) FROM sales
----
QUERY PLAN
Aggregate final  compute: count(DISTINCT type), sum(amount)
  DistributedUnion customer
    GroupBy local  by: type  compute: sum(amount)
      Scan sales

query unordered only=spandrel
SELECT count(DISTINCT type), sum(amount) FROM sales
----
count | sum
3 | 253170

-- An aggregate gives its row even if no shard is called.
query unordered only=spandrel
SELECT count(*) FROM sales WHERE ckey IN (NULL, NULL)
----
count
0

-- A sort that starts with the sharding key makes an ordered union.
query only=spandrel
EXPLAIN (COSTS off) SELECT * FROM sales ORDER BY ckey DESC, amount
----
QUERY PLAN
DistributedUnion customer  order: backward
  Sort  by: ckey DESC, amount
    Scan sales

query only=spandrel
EXPLAIN (COSTS off) SELECT ckey, amount FROM sales ORDER BY ckey DESC, amount LIMIT 4
----
QUERY PLAN
Limit 4
  DistributedUnion customer  order: backward
    Top 4  by: ckey DESC, amount
      Scan sales

query only=spandrel
SELECT ckey, amount FROM sales ORDER BY ckey DESC, amount LIMIT 4
----
ckey | amount
290 | 290
290 | 580
290 | 870
289 | 289

-- Any other Top is split.
query only=spandrel
EXPLAIN (COSTS off) SELECT amount FROM sales ORDER BY amount DESC LIMIT 2 OFFSET 1
----
QUERY PLAN
Limit 2  offset: 1
  Top 3  by: amount DESC
    DistributedUnion customer
      Top 3  by: amount DESC
        Scan sales

query only=spandrel
SELECT amount FROM sales ORDER BY amount DESC LIMIT 2 OFFSET 1
----
amount
867
864

-- Unless there is only one shard.
query only=spandrel
EXPLAIN (COSTS off) SELECT amount FROM sales WHERE ckey = 5 ORDER BY amount LIMIT 2
----
QUERY PLAN
DistributedUnion customer  shards: ckey = 5
  Top 2  by: amount
    Scan sales  seek: ckey = 5

-- A window over the sharding key.
query only=spandrel
EXPLAIN (COSTS off) SELECT rank() OVER (PARTITION BY ckey ORDER BY amount) FROM sales
----
QUERY PLAN
DistributedUnion customer
  Window rank()  partition: ckey  by: amount
    Scan sales

-- Interleaved tables join within the shard: inner, anti and outer.
query only=spandrel
EXPLAIN (COSTS off) SELECT name, amount FROM customer JOIN sales USING (ckey)
----
QUERY PLAN
DistributedUnion customer
  HashJoin inner  keys: sales.ckey = customer.ckey
    Scan sales
    Scan customer

query only=spandrel
EXPLAIN (COSTS off) SELECT count(*) FROM customer c WHERE NOT EXISTS (SELECT FROM sales s WHERE s.ckey = c.ckey)
----
QUERY PLAN
Aggregate final  compute: count(*)
  DistributedUnion customer
    Aggregate local  compute: count(*)
      HashJoin anti  keys: c.ckey = s.ckey  build: left
        Scan customer  as: c
        Scan sales  as: s

query unordered only=spandrel
SELECT count(*) FROM customer c WHERE NOT EXISTS (SELECT FROM sales s WHERE s.ckey = c.ckey)
----
count
10

query only=spandrel
EXPLAIN (COSTS off) SELECT count(*), count(amount) FROM customer c FULL JOIN sales s ON s.ckey = c.ckey
----
QUERY PLAN
Aggregate final  compute: count(*), count(amount)
  DistributedUnion customer
    Aggregate local  compute: count(*), count(amount)
      HashJoin full  keys: c.ckey = s.ckey
        Scan customer  as: c
        Scan sales  as: s

query unordered only=spandrel
SELECT count(*), count(amount) FROM customer c FULL JOIN sales s ON s.ckey = c.ckey
----
count | count
880 | 870

-- So does any subquery on the same key.
query only=spandrel
EXPLAIN (COSTS off) SELECT name, best FROM customer c, LATERAL (SELECT amount AS best FROM sales s WHERE s.ckey = c.ckey ORDER BY amount DESC LIMIT 1) top WHERE c.ckey IN (7, 250)
----
QUERY PLAN
DistributedUnion customer  shards: ckey = ANY ('{7,250}')
  CrossApply
    Scan customer  as: c  seek: ckey = ANY ('{7,250}')
    Top 1  by: amount DESC
      Scan sales  as: s  seek: ckey = c.ckey

query only=spandrel
SELECT name, best FROM customer c, LATERAL (SELECT amount AS best FROM sales s WHERE s.ckey = c.ckey ORDER BY amount DESC LIMIT 1) top WHERE c.ckey IN (7, 250)
----
name | best
n7 | 21
n250 | 750

-- But not a join on another column.
query only=spandrel
EXPLAIN (COSTS off) SELECT name FROM customer c JOIN sales s ON s.amount = c.ckey
----
QUERY PLAN
HashJoin inner  keys: amount = ckey
  DistributedUnion customer
    Scan sales  as: s
  DistributedUnion customer
    Scan customer  as: c

-- Nor one to a table with shards of its own.
query only=spandrel
EXPLAIN (COSTS off) SELECT name, times FROM customer LEFT JOIN visits USING (ckey) WHERE name = 'n7'
----
QUERY PLAN
DistributedUnion customer
  DistributedApply left
    Scan customer  filter: name = 'n7'
    DistributedUnion visits  shards: ckey = customer.ckey
      Scan visits  seek: ckey = customer.ckey
