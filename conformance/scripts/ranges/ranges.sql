query
SELECT '(1,5]'::int4range AS whole, '(1,2)'::int8range AS nothing, '(1.0,5]'::numrange AS exact,
  daterange('2031-01-01', NULL, '[]') AS open, '[2031-01-01,infinity]'::tsrange AS quoted
----
whole | nothing | exact | open | quoted
[2,6) | empty | (1.0,5] | [2031-01-01,) | ["2031-01-01 00:00:00",infinity]

query
SELECT int4range(5, 1)
----
ERROR 22000: range lower bound must be less than or equal to range upper bound

query
SELECT '[1,2'::int4range
----
ERROR 22P02: malformed range literal: "[1,2"

query
SELECT other, r && other AS overlaps, r @> other AS contains, r << other AS before, r -|- other AS adjacent,
  r &< other AS overleft, r * other AS common FROM (VALUES (numrange(1, 5))) AS v (r), unnest(ARRAY['empty',
  '[2,3]', '[5,6]', '(5,)', '(,1]']::numrange[]) AS other ORDER BY other
----
other | overlaps | contains | before | adjacent | overleft | common
empty | f | t | f | f | f | empty
(,1] | t | f | f | f | f | [1,1]
[2,3] | t | t | f | f | f | [2,3]
[5,6] | f | f | t | t | t | empty
(5,) | f | f | t | f | t | empty

query
SELECT int4range(1, 9) - int4range(3, 4)
----
ERROR 22000: result of range difference would not be contiguous

query
SELECT '{[7,9),[1,3),[2,5)}'::int4multirange AS merged, int4multirange(int4range(1, 9)) - '{[3,4)}' AS holed,
  4 <@ '{[1,3),[4,5)}'::int4multirange AS member
----
merged | holed | member
{[1,5),[7,9)} | {[1,3),[4,9)} | t

exec
CREATE TABLE stays (during daterange PRIMARY KEY);
INSERT INTO stays VALUES ('[2031-01-05,2031-01-09)'), ('[2031-01-01,2031-01-05)'), ('[2031-02-01,)'),
  ('empty')
----

query
SELECT during, lower(during), upper_inf(during) FROM stays ORDER BY during
----
during | lower | upper_inf
empty | NULL | f
[2031-01-01,2031-01-05) | 2031-01-01 | f
[2031-01-05,2031-01-09) | 2031-01-05 | f
[2031-02-01,) | 2031-02-01 | t

query
SELECT range_agg(during), range_merge(range_agg(during)), range_intersect_agg(during) FROM stays
----
range_agg | range_merge | range_intersect_agg
{[2031-01-01,2031-01-09),[2031-02-01,)} | [2031-01-01,) | empty
