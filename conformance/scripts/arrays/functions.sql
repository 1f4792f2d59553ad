query
SELECT ARRAY[[1,2]] || ARRAY[3,4] AS row_added, 0 || '[5:6]={1,2}'::int[] AS prepended,
  NULL::int[] || 1 AS started
----
row_added | prepended | started
{{1,2},{3,4}} | [5:7]={0,1,2} | {1}

query
SELECT ARRAY[[1,2]] || ARRAY[3]
----
ERROR 2202E: cannot concatenate incompatible arrays

query
SELECT ARRAY[1,NULL] @> ARRAY[NULL::int] AS finds_null, ARRAY[1.0,2] && ARRAY[1.00] AS by_value,
  '{}' <@ ARRAY[1] AS empty
----
finds_null | by_value | empty
f | t | t

query
SELECT array_position('[4:6]={a,NULL,a}'::text[], NULL) AS first_null,
  array_positions('[4:6]={a,NULL,a}'::text[], 'a') AS every_a
----
first_null | every_a
5 | {4,6}

query
SELECT array_remove(ARRAY[1,NULL,1], 1), array_replace(ARRAY[[1,NULL]], NULL, 0), trim_array(ARRAY[1,2,3],
  2), array_reverse(ARRAY[[1,2],[3,4]])
----
array_remove | array_replace | trim_array | array_reverse
{NULL} | {{1,0}} | {1} | {{3,4},{1,2}}

query
SELECT array_sort(ARRAY[2,NULL,1]) AS up, array_sort(ARRAY[2,NULL,1], true) AS down,
  array_sort(ARRAY[2,NULL,1], true, false) AS nulls_last
----
up | down | nulls_last
{1,2,NULL} | {NULL,2,1} | {2,1,NULL}

query
SELECT array_fill('x'::text, ARRAY[2,1], ARRAY[0,5]), array_to_string(ARRAY[1,NULL,3], '-', '?'),
  width_bucket(5, ARRAY[1,5,9])
----
array_fill | array_to_string | width_bucket
[0:1][5:5]={{x},{x}} | 1-?-3 | 2

query
SELECT array_sort(array_shuffle(ARRAY[3,1,2])) AS same_items, cardinality(array_sample(ARRAY[3,1,2],
  2)) AS sampled
----
same_items | sampled
{1,2,3} | 2

query
SELECT generate_subscripts('[2:3]={a,b}'::text[], 1, true) AS subscript, unnest(ARRAY[['a'],['b']]) AS element
----
subscript | element
3 | a
2 | b

-- Arrays and rows are keys: by elements, NULL last, and then by shape.
exec
CREATE TYPE pair AS (n int, label text);
CREATE TABLE keyed (tags int[], item pair, PRIMARY KEY (tags, item))
----

exec
INSERT INTO keyed VALUES ('{1,NULL}', '(1,a)'), ('{1,2}', '(,"b ""c""")'), ('{1,2}', '(2,"")'),
  ('[0:1]={1,2}', '(1,)'), ('{}', '(1,a)'), ('{1}', '(1,a)')
----

query
SELECT tags, item, (item).label FROM keyed ORDER BY tags, item
----
tags | item | label
{} | (1,a) | a
{1} | (1,a) | a
[0:1]={1,2} | (1,) | NULL
{1,2} | (2,"") | ''
{1,2} | (,"b ""c""") | b "c"
{1,NULL} | (1,a) | a

query
SELECT '(1,a,b)'::pair
----
ERROR 22P02: malformed record literal: "(1,a,b)"
