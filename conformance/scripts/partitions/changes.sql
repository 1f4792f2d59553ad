exec
CREATE TABLE parcels (id int NOT NULL, region text, weight int CHECK (weight > 0)) PARTITION BY LIST (region);
CREATE TABLE north PARTITION OF parcels FOR VALUES IN ('n', NULL);
CREATE TABLE others PARTITION OF parcels DEFAULT;
INSERT INTO parcels VALUES (1, 'n', 1), (2, NULL, 2), (3, 's', 3)
----

query
CREATE TABLE again PARTITION OF parcels FOR VALUES IN ('e', 'n')
----
ERROR 42P17: partition "again" would overlap partition "north"

query
CREATE TABLE south PARTITION OF parcels FOR VALUES IN ('s')
----
ERROR 23514: updated partition constraint for default partition "others" would be violated by some row

query
CREATE UNIQUE INDEX ON parcels (id)
----
ERROR 0A000: unique constraint on partitioned table must include all partitioning columns

exec
CREATE UNIQUE INDEX ON parcels (id, region);
ALTER TABLE parcels ADD COLUMN fragile bool NOT NULL DEFAULT false, ALTER COLUMN weight TYPE numeric USING weight / 2.0;
ALTER TABLE parcels RENAME weight TO kilos
----

query
SELECT * FROM north ORDER BY id
----
id | region | kilos | fragile
1 | n | 0.50000000000000000000 | f
2 | NULL | 1.00000000000000000000 | f

query
ALTER TABLE north DROP CONSTRAINT parcels_weight_check
----
ERROR 42P16: cannot drop inherited constraint "parcels_weight_check" of relation "north"

query
ALTER TABLE parcels DROP COLUMN region
----
ERROR 42P16: cannot drop column "region" because it is part of the partition key of relation "parcels"

query
SELECT relid, parentrelid, isleaf, relkind, pg_get_expr(relpartbound, oid) AS bound
  FROM pg_partition_tree('parcels') JOIN pg_class ON oid = relid ORDER BY relname
----
relid | parentrelid | isleaf | relkind | bound
north | parcels | t | r | FOR VALUES IN ('n', NULL)
others | parcels | t | r | DEFAULT
parcels | NULL | f | p | NULL

query
SELECT pg_get_partkeydef('parcels'::regclass), pg_partition_root('north_id_region_idx')
----
pg_get_partkeydef | pg_partition_root
LIST (region) | parcels_id_region_idx

-- A detached table keeps its rows and constraints, and is checked when it comes back.
exec
ALTER TABLE parcels DETACH PARTITION others;
INSERT INTO others VALUES (4, 'w', 1)
----

query
ALTER TABLE parcels ATTACH PARTITION others FOR VALUES IN ('s')
----
ERROR 23514: partition constraint of relation "others" is violated by some row

exec
ALTER TABLE parcels ATTACH PARTITION others FOR VALUES IN ('s', 'w');
DROP TABLE north
----

query
SELECT id, region FROM parcels ORDER BY id
----
id | region
3 | s
4 | w

exec
DROP TABLE parcels
----

query
SELECT to_regclass('others') AS gone
----
gone
NULL
