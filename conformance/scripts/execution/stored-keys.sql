-- Text keys are hashed and compared as the bytes that are stored, and must act as their values do.
exec
CREATE TABLE words (id int PRIMARY KEY, word text, padded char(12), price numeric(10,2));
INSERT INTO words
SELECT g, word, word || repeat(' ', g % 3), CASE WHEN g % 11 > 0 THEN (g * 7919 % 10007) / 100.0 END
FROM generate_series(1, 20000) g,
  LATERAL (SELECT CASE WHEN g % 97 > 0 THEN (ARRAY['', 'é', '😀', 'a', 'a '])[g % 5 + 1] || nullif(g * 31 % 3001, 0) END) w (word);
INSERT INTO words VALUES (0, '', '', 0), (-1, repeat('long', 100), ' ', 1), (-2, repeat('long', 100), 'z', 2)
----

query
SELECT count(*), count(word), sum(n * n), sum(length(word)) FROM (SELECT word, count(*) AS n FROM words GROUP BY word) t
----
count | count | sum | sum
14900 | 14899 | 74519 | 69452

query
SELECT count(DISTINCT word), count(DISTINCT padded), count(DISTINCT word || 'é'), count(DISTINCT (word, padded)) FROM words
----
count | count | count | count
14899 | 14899 | 14899 | 14901

query
SELECT word, count(*) FROM words GROUP BY word HAVING count(*) > 2 OR word = '' OR word LIKE 'lo%' ORDER BY 2, length(word) LIMIT 1
----
word | count
'' | 1

query
SELECT count(*), sum(a.id - b.id / 2) FROM words a JOIN words b ON a.word = b.word || ''
----
count | sum
29575 | 147857242

query
SELECT count(*), sum(a.id - b.id / 2) FROM words a JOIN words b ON a.padded = b.word::char(20)
----
count | sum
29572 | 147857245

query
SELECT count(*) FROM (SELECT word FROM words EXCEPT SELECT padded::text FROM words WHERE id % 2 = 0) t
----
count
5004

query
SELECT id, word FROM words ORDER BY word DESC NULLS LAST, id LIMIT 3
----
id | word
5647 | 😀999
9132 | 😀998
12617 | 😀997

query
SELECT id, padded::text FROM words ORDER BY words.padded NULLS FIRST, id OFFSET 210 LIMIT 6
----
id | padded
19885 | NULL
19982 | NULL
-1 | ''
0 | ''
11520 | 1
10165 | 10

-- Numerics of a fixed scale pass through windows as integers.
query
SELECT sum(before), sum(after), sum(first), sum(third), sum(counted), sum(defaulted), round(sum(mean), 6) AS mean
FROM (
  SELECT lag(price) OVER w AS before, lead(price, 2) OVER w AS after, first_value(price) OVER w AS first,
    nth_value(price, 3) OVER w AS third, count(price) OVER w AS counted, lag(price, 1, 0.125) OVER w AS defaulted,
    avg(price) OVER w AS mean
  FROM words WINDOW w AS (PARTITION BY id % 100 ORDER BY id ROWS 4 PRECEDING)
) t
----
sum | sum | sum | sum | sum | sum | mean
905173.27 | 900571.53 | 909793.64 | 900590.62 | 90009 | 905186.020 | 1000295.836167

query
SELECT count(*) FILTER (WHERE price > id / 200.0), count(*) FILTER (WHERE price <= id / 3::numeric),
  count(*) FILTER (WHERE price >= price * 3 / 3), sum((price / 7)::numeric(10,3)), sum(round(price / 8, 2))
FROM words
----
count | count | count | sum | sum
9098 | 18050 | 18185 | 129958.193 | 113724.81
