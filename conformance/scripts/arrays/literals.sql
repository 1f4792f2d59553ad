-- Quoting, NULL, blanks and bounds survive a round trip.
query
SELECT '{ a b ,"c,d",NULL,"null",\"x, ""}'::text[] AS texts, '[0:1][-1:0]={{1,2},{3,4}}'::int[] AS bounded,
  '{{},{}}'::int[] AS empty
----
texts | bounded | empty
{"a b","c,d",NULL,"null","\"x",""} | [0:1][-1:0]={{1,2},{3,4}} | {}

query
SELECT '{{1,2},{3}}'::int[]
----
ERROR 22P02: malformed array literal: "{{1,2},{3}}"

query
SELECT '{1,{2}}'::int[]
----
ERROR 22P02: malformed array literal: "{1,{2}}"

query
SELECT '[1:3]={1,2}'::int[]
----
ERROR 22P02: malformed array literal: "[1:3]={1,2}"

query
SELECT '{"a"b}'::text[]
----
ERROR 22P02: malformed array literal: "{"a"b}"

query only=spandrel
SELECT '{{{{{{{1}}}}}}}'::int[] IS NULL AS too_deep
----
ERROR 54000: number of array dimensions (7) exceeds the maximum allowed (6)

query
SELECT '{1.55,2}'::numeric(3,1)[] AS rounded, '{abc}'::varchar(2)[] AS cut
----
rounded | cut
{1.6,2.0} | {ab}
