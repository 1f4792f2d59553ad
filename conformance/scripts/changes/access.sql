exec only=spandrel
CREATE ROLE stream_reader;
CREATE TABLE staff (id int PRIMARY KEY, name text, salary int);
CREATE CHANGE STREAM whole FOR staff; CREATE CHANGE STREAM names FOR staff(name);
INSERT INTO staff VALUES (1, 'Ada', 100)
----

exec session=reader only=spandrel
SET ROLE stream_reader
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('names', '-infinity', now())
----
ERROR 42501: permission denied for table staff

exec only=spandrel
GRANT SELECT (id, name) ON staff TO stream_reader
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('names', '-infinity', now())
----
new_values
{"id": 1, "name": "Ada"}

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('whole', '-infinity', now())
----
ERROR 42501: permission denied for table staff

-- Its old values are still in the stream.
exec only=spandrel
ALTER TABLE staff DROP salary
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('whole', '-infinity', now())
----
ERROR 42501: permission denied for table staff

exec only=spandrel
GRANT SELECT ON staff TO stream_reader
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('whole', '-infinity', now())
----
new_values
{"id": 1, "name": "Ada", "salary": 100}

exec only=spandrel
ALTER TABLE staff ENABLE ROW LEVEL SECURITY; CREATE POLICY nothing ON staff USING (false)
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('names', '-infinity', now())
----
ERROR 42501: change stream "names" would bypass row-level security of table "staff"

exec only=spandrel
DROP TABLE staff
----

query session=reader only=spandrel
SELECT new_values FROM spandrel.changes('names', '-infinity', now())
----
ERROR 42501: change stream "names" would bypass row-level security of table "staff"

query only=spandrel
SELECT new_values FROM spandrel.changes('names', '-infinity', now())
----
new_values
{"id": 1, "name": "Ada"}

query session=reader only=spandrel
DROP CHANGE STREAM whole
----
ERROR 42501: must be owner of change stream whole

exec only=spandrel
CREATE TABLE theirs (id int); CREATE TABLE own (id int); ALTER TABLE own OWNER TO stream_reader;
DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO stream_reader', current_database()); END $$
----

query session=reader only=spandrel
CREATE CHANGE STREAM mine FOR ALL
----
ERROR 42501: must be owner of the database to watch all its tables

query session=reader only=spandrel
CREATE CHANGE STREAM mine FOR theirs
----
ERROR 42501: must be owner of table theirs

query session=reader only=spandrel
CREATE CHANGE STREAM mine FOR own
----
CREATE CHANGE STREAM

exec session=reader only=spandrel
RESET ROLE
----

exec only=spandrel
DROP OWNED BY stream_reader; DROP ROLE stream_reader
----

query only=spandrel
SELECT name, tables FROM spandrel.change_streams
----
name | tables
names | NULL
whole | NULL
