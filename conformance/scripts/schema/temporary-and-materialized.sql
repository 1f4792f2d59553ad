exec session=third
CREATE TEMP TABLE first (id int PRIMARY KEY, parent int REFERENCES first)
----

exec
CREATE TABLE word (w text); INSERT INTO word VALUES ('kept');
  CREATE TEMP TABLE word AS SELECT upper(w) AS w FROM word
----

query
SELECT w FROM word
----
w
KEPT

query session=other
SELECT w FROM word
----
w
kept

query
CREATE VIEW shouted AS SELECT w FROM word
----
NOTICE: view "shouted" will be a temporary view
CREATE VIEW

exec
CREATE TABLE bad (w text); CREATE UNIQUE INDEX ON word (w); ALTER TABLE bad ADD FOREIGN KEY (w) REFERENCES word (w)
----
ERROR 42P16: constraints on permanent tables may reference only permanent tables

exec
CREATE TEMP TABLE scratch (n int) ON COMMIT DELETE ROWS
----

exec
BEGIN; INSERT INTO scratch VALUES (1); CREATE TEMP TABLE brief (n int) ON COMMIT DROP; COMMIT
----

query
SELECT count(*), to_regclass('brief') FROM scratch
----
count | to_regclass
0 | NULL

exec
DISCARD TEMP
----

query
SELECT w, to_regclass('shouted') FROM word
----
w | to_regclass
kept | NULL

exec
CREATE MATERIALIZED VIEW lengths AS SELECT length(w) AS n FROM word WITH NO DATA; CREATE UNIQUE INDEX ON lengths (n);
  CREATE VIEW longest AS SELECT max(n) FROM lengths
----

query
SELECT * FROM longest
----
ERROR 55000: materialized view "lengths" has not been populated

exec
REFRESH MATERIALIZED VIEW lengths; INSERT INTO word VALUES ('stale')
----

query
SELECT * FROM longest
----
max
4

exec
INSERT INTO lengths VALUES (1)
----
ERROR 42809: cannot change materialized view "lengths"

exec
INSERT INTO word VALUES ('twin'); REFRESH MATERIALIZED VIEW lengths
----
ERROR 23505: could not create unique index "lengths_n_idx"
