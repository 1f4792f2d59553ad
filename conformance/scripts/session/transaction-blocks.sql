exec
CREATE TABLE log (n int PRIMARY KEY)
----

-- The statements of one query are one transaction, up to a COMMIT among them.
exec
INSERT INTO log VALUES (1); COMMIT; INSERT INTO log VALUES (2); INSERT INTO log VALUES (1)
----
ERROR 23505: duplicate key value violates unique constraint "log_pkey"

-- A BEGIN takes in what came before it.
exec
INSERT INTO log VALUES (3); BEGIN; INSERT INTO log VALUES (4); ROLLBACK
----

query
SELECT * FROM log
----
n
1

query
SAVEPOINT outside
----
ERROR 25P01: SAVEPOINT can only be used in transaction blocks

query
BEGIN; SAVEPOINT a; INSERT INTO log VALUES (5); SAVEPOINT a; INSERT INTO log VALUES (6); RELEASE a; INSERT INTO log VALUES (6)
----
BEGIN
SAVEPOINT
INSERT 0 1
SAVEPOINT
INSERT 0 1
RELEASE
ERROR 23505: duplicate key value violates unique constraint "log_pkey"

query
SELECT 1
----
ERROR 25P02: current transaction is aborted, commands ignored until end of transaction block

query
ROLLBACK TO b
----
ERROR 3B001: savepoint "b" does not exist

query
ROLLBACK TO a; INSERT INTO log VALUES (7); COMMIT; SELECT * FROM log ORDER BY n
----
ROLLBACK
INSERT 0 1
COMMIT
n
1
7

query
BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY; BEGIN; COMMIT AND CHAIN; SHOW transaction_isolation; DELETE FROM log
----
BEGIN
WARNING: there is already a transaction in progress
BEGIN
COMMIT
transaction_isolation
read committed
ERROR 25006: cannot execute DELETE in a read-only transaction

query
COMMIT
----
ROLLBACK

query
BEGIN; SELECT 1 AS one; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ
----
BEGIN
one
1
ERROR 25001: SET TRANSACTION ISOLATION LEVEL must be called before any query

query
ROLLBACK; ROLLBACK
----
ROLLBACK
WARNING: there is no transaction in progress
ROLLBACK

exec
SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ
----

query
SHOW TRANSACTION ISOLATION LEVEL
----
transaction_isolation
repeatable read

exec
CREATE TABLE notes (n int CONSTRAINT about REFERENCES log DEFERRABLE INITIALLY DEFERRED)
----

query
BEGIN; INSERT INTO notes VALUES (8); SAVEPOINT s; INSERT INTO notes VALUES (9); ROLLBACK TO s; INSERT INTO log VALUES (8); COMMIT
----
BEGIN
INSERT 0 1
SAVEPOINT
INSERT 0 1
ROLLBACK
INSERT 0 1
COMMIT

query
BEGIN; INSERT INTO notes VALUES (10); SAVEPOINT s; SET CONSTRAINTS about IMMEDIATE
----
BEGIN
INSERT 0 1
SAVEPOINT
ERROR 23503: insert or update on table "notes" violates foreign key constraint "about"

-- The check is pending again, and a COMMIT that fails ends the transaction.
query
ROLLBACK TO s; COMMIT
----
ROLLBACK
ERROR 23503: insert or update on table "notes" violates foreign key constraint "about"

query
SELECT * FROM notes
----
n
8

query
SET CONSTRAINTS log_pkey DEFERRED
----
WARNING: SET CONSTRAINTS can only be used in transaction blocks
ERROR 42809: constraint "log_pkey" is not deferrable
