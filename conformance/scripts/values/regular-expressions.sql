query
SELECT substring('foobar' FROM 'fo|foo|foob') AS longest, regexp_match('abc123',
  '(.*?)(\d+)') AS shortest, regexp_match('abcd', '(a|ab)(c|bcd)(d*)') AS groups
----
longest | shortest | groups
foob | {abc,1} | {ab,c,d}

query
SELECT 'the the end' ~ '\m(\w+) \1\M' AS repeated, 'pa55word' ~ '^(?=.*\d)(?!.*\s).{8,}$' AS lookahead,
  regexp_substr('$12 13', '(?<!\$|\d)\d+') AS lookbehind
----
repeated | lookahead | lookbehind
t | t | 13

query
SELECT regexp_replace('a1b22', '(\d+)', '<\1>', 'g') AS every, regexp_replace('abc', 'x*', '-',
  'g') AS empty, regexp_replace('a a a', 'a', 'b', 1, 2) AS second
----
every | empty | second
a<1>b<22> | -a-b-c- | a b a

query
SELECT regexp_matches(E'k=1\nl=', '^(\w)=(\d)?$', 'gn')
----
regexp_matches
{k,1}
{l,NULL}

query
SELECT regexp_split_to_array('a, b,c', ',\s*') AS parts, regexp_split_to_array('😀é', '') AS characters,
  regexp_count('aAa', 'a', 1, 'i'), regexp_instr('😀ab', 'b')
----
parts | characters | regexp_count | regexp_instr
{a,b,c} | {😀,é} | 3 | 3

query
SELECT 'abc' SIMILAR TO '%(b|d)_' AS similar, 'a.c' SIMILAR TO 'a.c' AS dot,
  substring('report-12.txt' SIMILAR '%-#"[0-9]+#".%' ESCAPE '#') AS part
----
similar | dot | part
t | t | 12

query
SELECT 'aa' ~ '(?b)\(a\)\1' AS basic, 'a+' ~ '***=a+' AS literal,
  'ab' ~ '(?x) a  b # comment' AS expanded, 'é' ~ '^[[:alpha:]]$' AS class
----
basic | literal | expanded | class
t | t | t | t

query
SELECT repeat('a', 50000) ~ '^(a+)+b' AS quick
----
quick
f

query
SELECT 'a' ~ '(a'
----
ERROR 2201B: invalid regular expression: parentheses () not balanced

query
SELECT 'a' ~ 'a{2,1}'
----
ERROR 2201B: invalid regular expression: invalid repetition count(s)

query
SELECT regexp_match('a', 'a', 'g')
----
ERROR 22023: regexp_match() does not support the "global" option
