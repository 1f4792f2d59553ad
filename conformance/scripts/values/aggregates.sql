exec
CREATE TABLE scores (id int PRIMARY KEY, team text, points int, weight float8)
----

exec
INSERT INTO scores VALUES (1, 'a', 10, 1), (2, 'a', 20, 2), (3, 'b', 20, 4), (4, 'b', NULL, 8), (5, NULL,
  50, 5)
----

query types
SELECT count(*), count(points), sum(points), avg(points), min(team), max(weight),
  sum(points::int8) AS wide, bit_or(points), bool_and(points > 5) FROM scores
----
count:int8 | count:int8 | sum:int8 | avg:numeric | min:text | max:float8 | wide:numeric | bit_or:int4 | bool_and:bool
5 | 4 | 100 | 25.0000000000000000 | a | 8 | 100 | 62 | t

query
SELECT count(*), sum(points), avg(points), array_agg(id), string_agg(team, ','), stddev(weight)
  FROM scores WHERE false
----
count | sum | avg | array_agg | string_agg | stddev
0 | NULL | NULL | NULL | NULL | NULL

query
SELECT string_agg(team, '+' ORDER BY id), array_agg(points ORDER BY id DESC), array_agg(ARRAY[id,
  points] ORDER BY id) AS nested FROM scores
----
string_agg | array_agg | nested
a+a+b+b | {50,NULL,20,20,10} | {{1,10},{2,20},{3,20},{4,NULL},{5,50}}

query
SELECT var_samp(points), stddev_pop(points), var_pop(weight), round(corr(points, weight)::numeric,
  8) AS corr, regr_count(points, weight), round(regr_slope(points, weight)::numeric, 8) AS slope
  FROM scores
----
var_samp | stddev_pop | var_pop | corr | regr_count | slope
300.0000000000000000 | 15.0000000000000000 | 6 | 0.84327404 | 4 | 8.00000000

query
SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY points), percentile_disc(ARRAY[0, 0.5,
  1]) WITHIN GROUP (ORDER BY points DESC), mode() WITHIN GROUP (ORDER BY points) FROM scores
----
percentile_cont | percentile_disc | mode
41.00000000000001 | {50,20,10} | 20

query
SELECT rank(15) WITHIN GROUP (ORDER BY points DESC), dense_rank(30) WITHIN GROUP (ORDER BY points),
  cume_dist(20) WITHIN GROUP (ORDER BY points) FROM scores
----
rank | dense_rank | cume_dist
5 | 3 | 0.6666666666666666

query
SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, ntile(2) OVER (ORDER BY id),
  lag(id, 2, 0) OVER (ORDER BY id), nth_value(id, 2) OVER (ORDER BY id)
  FROM scores WINDOW w AS (ORDER BY points) ORDER BY id
----
id | rank | dense_rank | percent_rank | ntile | lag | nth_value
1 | 1 | 1 | 0 | 1 | 0 | NULL
2 | 2 | 2 | 0.25 | 1 | 0 | 2
3 | 2 | 2 | 0.25 | 1 | 1 | 2
4 | 5 | 4 | 1 | 2 | 2 | 2
5 | 4 | 3 | 0.75 | 2 | 3 | 2
