exec
CREATE TYPE person AS (id int, name text);
CREATE TABLE staff OF person (PRIMARY KEY (id), name WITH OPTIONS DEFAULT 'nobody');
INSERT INTO staff VALUES (1)
----

exec
ALTER TABLE staff ADD age int
----
ERROR 42809: cannot change the columns of typed table "staff"

exec
ALTER TYPE person ADD ATTRIBUTE age int
----
ERROR 2BP01: cannot alter type "person" because it is the type of a typed table

exec
ALTER TYPE person ADD ATTRIBUTE age int CASCADE;
ALTER TYPE person RENAME ATTRIBUTE name TO called CASCADE
----

query
SELECT *, (SELECT reloftype::regtype FROM pg_class WHERE relname = 'staff') FROM staff
----
id | called | age | reloftype
1 | nobody | NULL | person

exec
DROP TYPE person
----
ERROR 2BP01: cannot drop type person because other objects depend on it

exec
ALTER TABLE staff NOT OF;
ALTER TABLE staff DROP age
----

exec
ALTER TABLE staff OF person
----
ERROR 42804: table "staff" differs from type "person" in column "age"

-- A check may take the whole row, and follows its table's name.
exec
CREATE FUNCTION is_named(staff) RETURNS bool RETURN $1.called <> '';
ALTER TABLE staff ADD CHECK (is_named(staff));
ALTER TABLE staff RENAME TO crew
----

exec
INSERT INTO crew VALUES (2, '')
----
ERROR 23514: new row for relation "crew" violates check constraint "staff_check"

exec
CREATE TABLE visits (who person CHECK ((who).age > 0) CHECK ((who).id > 0));
ALTER TYPE person DROP ATTRIBUTE age CASCADE
----

query
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'visits'::regclass
----
pg_get_constraintdef
CHECK (((who).id > 0))

-- A new label is not usable until it is committed.
exec
CREATE TYPE size AS ENUM ('small')
----

exec
ALTER TYPE size ADD VALUE 'large';
SELECT 'large'::size
----
ERROR 55P04: unsafe use of new value "large" of enum type size

exec
ALTER TYPE size ADD VALUE 'large'
----

query
SELECT enum_range(NULL::size)
----
enum_range
{small,large}

-- The same text must not keep the OID of a type that has been made anew.
query
SELECT typname FROM pg_type WHERE oid = 'size[]'::regtype
----
typname
_size

exec
DROP TYPE size;
CREATE TYPE _size AS ENUM ();
CREATE TABLE size ()
----

query
SELECT typname FROM pg_type WHERE oid = 'size[]'::regtype
----
typname
_size_1
