query
SELECT length('a😀é'), octet_length('a😀é'), substr('a😀é', 2, 1), left('a😀é', -1), right('a😀é', 2),
  strpos('a😀é', 'é'), reverse('a😀é'), lpad('😀', 3, 'é')
----
length | octet_length | substr | left | right | strpos | reverse | lpad
3 | 7 | 😀 | a😀 | 😀é | 3 | é😀a | éé😀

query
SELECT c FROM (VALUES ('😀'), ('ｚ'), ('a'), ('B'), ('é')) AS t(c) ORDER BY c
----
c
B
a
é
ｚ
😀

query
SELECT 'a'::char(3) AS padded, 'a'::char(3) = 'a ' AS equal, 'a'::char(3) || '|' AS joined,
  length('a'::char(3)), 'abc'::varchar(2) AS cut
----
padded | equal | joined | length | cut
'a  ' | t | a| | 1 | ab

exec
CREATE TABLE codes (code varchar(2))
----

exec
INSERT INTO codes VALUES ('ab   ')
----

exec
INSERT INTO codes VALUES ('abc')
----
ERROR 22001: value too long for type character varying(2)

query
SELECT upper('straße'), lower('ΟΔΟΣ'), initcap('o''neil mc-gee 2nd'), btrim('xxaxx', 'x'),
  translate('abca', 'ab', 'Z'), replace('a.b', '.', '$&')
----
upper | lower | initcap | btrim | translate | replace
STRAßE | οδοσ | O'Neil Mc-Gee 2nd | a | ZcZ | a$&b

query
SELECT split_part('a,b,c', ',', -1), string_to_array('a,,b', ',', ''),
  overlay('abcdef' PLACING 'XY' FROM 2 FOR 3), substr('abc', -1, 3)
----
split_part | string_to_array | overlay | substr
c | {a,NULL,b} | aXYef | a

query
SELECT concat(1, NULL, true, 'x'), concat_ws('-', 'a', NULL, 2), 'is ' || true AS joined
----
concat | concat_ws | joined
1tx | a-2 | is true

query
SELECT format('%I.%I = %L, %L', 'select', 'plain', 'it''s', NULL), format('[%2$-4s|%1$4s|%%]', 'a', 'b'),
  quote_literal('a\b')
----
format | format | quote_literal
"select".plain = 'it''s', NULL | [b   |   a|%] | E'a\\b'

query
SELECT format('%s %s', 1)
----
ERROR 22023: too few arguments for format()

query
SELECT 'a😀c' LIKE 'a_c' AS one, 'abab' LIKE '%ab%ab' AS twice, 'a%' LIKE 'a#%' ESCAPE '#' AS escaped,
  'É' ILIKE 'é' AS caseless, 'aba' LIKE 'ab%ba' AS overlap
----
one | twice | escaped | caseless | overlap
t | t | t | t | f

query
SELECT repeat('a', 5000) LIKE repeat('%a', 40) || '%b' AS quick
----
quick
f

query
SELECT repeat('ab', 2000000000)
----
ERROR 54000: requested length too large

query
SELECT encode('\x00ff5c', 'escape'), encode('hello', 'base64'), decode('6869', 'hex'), convert_to('é',
  'latin1'), md5('a'), get_bit('\x02'::bytea, 1)
----
encode | encode | decode | convert_to | md5 | get_bit
\000\377\\ | aGVsbG8= | \x6869 | \xe9 | 0cc175b9c0f1b6a831c399e269772661 | 1

query
SELECT convert_from('\xc328', 'utf8')
----
ERROR 22021: invalid byte sequence for encoding "UTF8": 0xc3 0x28

query
SELECT '{A0EEBC999C0B4EF8BB6D6BB9BD380A11}'::uuid, uuid_extract_version(uuidv7()),
  uuidv7() < uuidv7() AS ascending
----
uuid | uuid_extract_version | ascending
a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 | 7 | t

query
SELECT hashtext('a key longer than one block'), hashtextextended('é', 7), hashint8(-5) = hashint4(-5) AS same
----
hashtext | hashtextextended | same
2081923714 | 3361473836424617089 | t
