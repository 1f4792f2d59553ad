-- Fixed values and their quotients are rounded in doubles where that is certain, and exactly elsewhere.
exec
CREATE TABLE amounts (id int PRIMARY KEY, amount numeric(20,3), divisor numeric(12,1));
INSERT INTO amounts SELECT g, (g * 7919 % 20011 - 10000) / 8.0, nullif(g % 41 - 20, 0) / 2.0 FROM generate_series(1, 5000) g;
INSERT INTO amounts VALUES (-1, 'NaN', 2), (-2, 5, 'NaN'), (-3, 99999999999999999.999, 0.3), (-4, -0.001, 99999999999.9),
  (-5, 49999999999.949, 99999999999.9), (-6, -2.5, 1), (-7, NULL, 1), (0, 1, 0)
----

query
SELECT sum(floor(amount / divisor)), sum(ceil(amount / divisor)), sum(round(amount / divisor)), sum(trunc(amount / divisor, 2)),
  sum(round(amount / id, 7)), sum(round(amount / 7, -1)), sum(round(amount / 3, id % 3))
FROM amounts WHERE id > 0
----
sum | sum | sum | sum | sum | sum | sum
-7589 | -2933 | -5240 | -5256.01 | 202.6352004 | 360 | 871.06

query
SELECT sum(floor(amount)), sum(ceiling(amount)), sum(round(amount, 2)), sum(trunc(amount, 1)), sum(round(amount, 5)),
  sum(amount::numeric(10,1)), sum(floor(id::numeric)), count(*) FILTER (WHERE divisor >= amount / 100)
FROM amounts WHERE id > 0
----
sum | sum | sum | sum | sum | sum | sum | count
429 | 4803 | 2614.49 | 2614.5 | 2614.50000 | 2614.6 | 12502500 | 2429

query
SELECT id, floor(amount / divisor), ceil(amount / divisor), round(amount / divisor), trunc(amount / divisor, 3), round(amount), trunc(amount, 2)
FROM amounts WHERE id < 0 ORDER BY id DESC
----
id | floor | ceil | round | trunc | round | trunc
-1 | NaN | NaN | NaN | NaN | NaN | NaN
-2 | NaN | NaN | NaN | NaN | 5 | 5.00
-3 | 333333333333333333 | 333333333333333334 | 333333333333333333 | 333333333333333333.330 | 100000000000000000 | 99999999999999999.99
-4 | -1 | 0 | 0 | 0.000 | 0 | 0.00
-5 | 0 | 1 | 0 | 0.499 | 50000000000 | 49999999999.94
-6 | -3 | -2 | -3 | -2.500 | -3 | -2.50
-7 | NULL | NULL | NULL | NULL | NULL | NULL

query
SELECT floor(amount / divisor) FROM amounts WHERE id = 0
----
ERROR 22012: division by zero

query
SELECT floor(amount / 1000) AS bucket, count(*) FROM amounts WHERE id <> -3 GROUP BY 1 ORDER BY 1
----
bucket | count
-2 | 497
-1 | 2005
0 | 2001
1 | 501
49999999 | 1
NaN | 1
NULL | 1

-- Percentiles of many numbers are found without sorting them all.
query
SELECT percentile_cont(ARRAY[0.5, 0, 1, 0.25, 0.5, 0.9999]) WITHIN GROUP (ORDER BY amount::float8),
  percentile_disc(ARRAY[0.9, 0.1, NULL]) WITHIN GROUP (ORDER BY id % 977 DESC),
  percentile_cont(0.3) WITHIN GROUP (ORDER BY divisor::float8 DESC)
FROM amounts WHERE id > 0
----
percentile_cont | percentile_disc | percentile_cont
{-0.0625,-1249.875,1249.5,-623.90625,-0.0625,1249.4375125000001} | {83,877,NULL} | 4

query
SELECT percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY amount::float8) FROM amounts
----
percentile_disc
{-1249.875,1,NaN}
