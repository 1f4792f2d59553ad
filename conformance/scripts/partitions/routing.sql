exec
CREATE TABLE readings (day date, sensor int, value numeric(5, 1), PRIMARY KEY (day, sensor))
  PARTITION BY RANGE (day);
CREATE TABLE old PARTITION OF readings FOR VALUES FROM (MINVALUE) TO ('2031-01-01');
CREATE TABLE recent PARTITION OF readings FOR VALUES FROM ('2031-01-01') TO ('2032-01-01')
  PARTITION BY HASH (sensor);
CREATE TABLE even PARTITION OF recent FOR VALUES WITH (MODULUS 2, REMAINDER 0)
----

-- A partition may have its columns in another order.
exec
CREATE TABLE odd (value numeric(5, 1), sensor int NOT NULL, day date NOT NULL);
ALTER TABLE recent ATTACH PARTITION odd FOR VALUES WITH (MODULUS 2, REMAINDER 1)
----

query
INSERT INTO readings SELECT date '2030-12-30' + n, n, n * 1.5 FROM generate_series(1, 5) AS n
  RETURNING tableoid::regclass, *
----
tableoid | day | sensor | value
old | 2030-12-31 | 1 | 1.5
even | 2031-01-01 | 2 | 3.0
odd | 2031-01-02 | 3 | 4.5
odd | 2031-01-03 | 4 | 6.0
odd | 2031-01-04 | 5 | 7.5
INSERT 0 5

query verbose
INSERT INTO readings VALUES ('2032-01-01', 1, 0)
----
ERROR 23514: no partition of relation "readings" found for row
DETAIL: Partition key of the failing row contains (day) = (2032-01-01).

query
INSERT INTO old VALUES ('2031-06-01', 1, 0)
----
ERROR 23514: new row for relation "old" violates partition constraint

query
INSERT INTO readings VALUES ('2031-01-02', 3, 0)
----
ERROR 23505: duplicate key value violates unique constraint "odd_pkey"

-- An update moves a row to where it now belongs, but not out of the table that it names.
query unordered
UPDATE readings SET day = day - 2 WHERE sensor IN (2, 3) RETURNING tableoid::regclass, *
----
tableoid | day | sensor | value
old | 2030-12-30 | 2 | 3.0
old | 2030-12-31 | 3 | 4.5
UPDATE 2

query
UPDATE recent SET day = '2020-01-01'
----
ERROR 23514: new row for relation "recent" violates partition constraint

query
INSERT INTO readings VALUES ('2031-01-04', 5, 1), ('2030-01-01', 9, 1), ('2030-12-31', 1, 1)
  ON CONFLICT (day, sensor) DO UPDATE SET value = readings.value + excluded.value
  RETURNING *
----
day | sensor | value
2031-01-04 | 5 | 8.5
2030-01-01 | 9 | 1.0
2030-12-31 | 1 | 2.5
INSERT 0 3

query
INSERT INTO readings VALUES ('2031-01-04', 5, 1), ('2031-01-04', 5, 2)
  ON CONFLICT (day, sensor) DO UPDATE SET value = 0
----
ERROR 21000: ON CONFLICT DO UPDATE command cannot affect row a second time

query
MERGE INTO readings USING (VALUES (4), (4 + 3)) AS seen (id) ON sensor = id
  WHEN MATCHED THEN DELETE
  WHEN NOT MATCHED THEN INSERT VALUES ('2031-07-07', id, 0)
----
MERGE 2

query
SELECT tableoid::regclass, * FROM readings ORDER BY day, sensor FOR UPDATE
----
tableoid | day | sensor | value
old | 2030-01-01 | 9 | 1.0
old | 2030-12-30 | 2 | 3.0
old | 2030-12-31 | 1 | 2.5
old | 2030-12-31 | 3 | 4.5
odd | 2031-01-04 | 5 | 8.5
odd | 2031-07-07 | 7 | 0.0

query
SELECT (SELECT count(*) FROM ONLY readings) AS own, (SELECT count(*) FROM readings WHERE day >= '2031-01-01' AND sensor IN (5, 6)) AS pruned
----
own | pruned
0 | 1

exec
TRUNCATE recent
----

query
SELECT count(*) FROM readings
----
count
4

-- Integers and numerics hash differently, so a value is looked for under the key's own type.
exec
CREATE TABLE by_integer (k int8) PARTITION BY HASH (k);
CREATE TABLE by_integer_0 PARTITION OF by_integer FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE by_integer_1 PARTITION OF by_integer FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE by_numeric (k numeric(10, 0)) PARTITION BY HASH (k);
CREATE TABLE by_numeric_0 PARTITION OF by_numeric FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE by_numeric_1 PARTITION OF by_numeric FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO by_integer SELECT generate_series(1, 8);
INSERT INTO by_numeric SELECT generate_series(1, 8);
CREATE FUNCTION found_by(test text) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE total int8 := 0; rows int8;
BEGIN
  FOR wanted IN 1..8 LOOP
    EXECUTE format('SELECT count(*) FROM ' || test, wanted) INTO rows USING wanted;
    total := total + rows;
  END LOOP;
  RETURN total;
END $$
----

query
SELECT found_by('by_integer WHERE k = %s.0') AS literal, found_by('by_integer WHERE k IN (%s.0, 99.0)') AS list,
  found_by('by_numeric WHERE k = $1') AS parameter, found_by('by_numeric WHERE k IN (%s, 99)') AS integers
----
literal | list | parameter | integers
8 | 8 | 8 | 8
