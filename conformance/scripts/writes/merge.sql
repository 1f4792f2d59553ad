exec
CREATE TABLE balances (id int PRIMARY KEY, amount numeric(8,2)); INSERT INTO balances VALUES (1, 10), (2, 20), (3, 30), (4, 40)
----

query unordered
MERGE INTO balances b USING (VALUES (1, 5), (2, -20), (3, 0), (7, 70), (8, 0)) AS d (id, amount) ON b.id = d.id
WHEN MATCHED AND d.amount = 0 THEN DO NOTHING
WHEN MATCHED AND b.amount + d.amount = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = b.amount + d.amount
WHEN NOT MATCHED AND amount > 0 THEN INSERT VALUES (id, amount)
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = 0
RETURNING merge_action(), b.*, old.amount, d.id
----
merge_action | id | amount | amount | id
DELETE | 2 | 20.00 | 20.00 | 2
INSERT | 7 | 70.00 | NULL | 7
UPDATE | 1 | 15.00 | 10.00 | 1
UPDATE | 4 | 0.00 | 40.00 | NULL
MERGE 4

query
MERGE INTO balances b USING (VALUES (1), (1)) AS d (id) ON b.id = d.id WHEN MATCHED THEN DELETE
----
ERROR 21000: MERGE command cannot affect row a second time

query
MERGE INTO balances b USING (VALUES (1)) AS d (id) ON b.id = d.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN DO NOTHING
----
ERROR 42601: unreachable WHEN clause specified after unconditional WHEN clause

query
SELECT * FROM balances ORDER BY id
----
id | amount
1 | 15.00
3 | 30.00
4 | 0.00
7 | 70.00
