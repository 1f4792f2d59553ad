exec
CREATE TABLE stock (id int PRIMARY KEY, item text DEFAULT 'unnamed', price numeric(6, 2) NOT NULL DEFAULT 1.005, since date)
----

copy
COPY stock FROM STDIN WITH (FORMAT csv, HEADER)
id,item,price,since
1,"nuts, salted",2.5,2024-02-29
2,"",3.999,
3,,0,"March 1, 2024"
----
COPY 3

copy
COPY stock (id, item, price) FROM STDIN (DELIMITER '|', DEFAULT '?') WHERE id <> 5
4|two\nlines|?
5|left out|1
6|?|7
----
COPY 2

copy
COPY stock (id, item) FROM STDIN (FORMAT csv, FORCE_NULL (item))
7,""
----
COPY 1

copy
COPY stock (id, item) FROM STDIN (FORMAT csv, FORCE_NOT_NULL *, ON_ERROR ignore)
8,
nine,skipped
----
NOTICE: 1 row was skipped due to data type incompatibility
COPY 1

query
COPY (SELECT * FROM stock ORDER BY id) TO STDOUT
----
1	nuts, salted	2.50	2024-02-29
2		4.00	\N
3	\N	0.00	2024-03-01
4	two\nlines	1.01	\N
6	unnamed	7.00	\N
7	\N	1.01	\N
8		1.01	\N
COPY 7

query
COPY (SELECT id, item, price FROM stock ORDER BY id) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (price))
----
id,item,price
1,"nuts, salted","2.50"
2,"","4.00"
3,,"0.00"
4,"two
lines","1.01"
6,unnamed,"7.00"
7,,"1.01"
8,"","1.01"
COPY 7

-- A bad row fails the whole COPY.
copy verbose
COPY stock (id, price) FROM STDIN (FORMAT csv)
10,1
11,12345
----
ERROR 22003: numeric field overflow
DETAIL: A field with precision 6, scale 2 must round to an absolute value less than 10^4.
CONTEXT: COPY stock, line 2, column price: "12345"

copy verbose
COPY stock (id) FROM STDIN
12
1
----
ERROR 23505: duplicate key value violates unique constraint "stock_pkey"
DETAIL: Key (id)=(1) already exists.
CONTEXT: COPY stock, line 2

copy only=spandrel verbose
COPY stock (id, price) FROM STDIN (FORMAT csv)
13,1
14,
----
ERROR 23502: null value in column "price" of relation "stock" violates not-null constraint
DETAIL: Failing row contains (14, unnamed, null, null).
CONTEXT: COPY stock, line 2, column price

copy only=spandrel
COPY stock (item, id) FROM STDIN (FORMAT csv, HEADER)
ID,Item
----
WARNING: the header does not match the columns
COPY 0

query
COPY (DELETE FROM stock WHERE id >= 8 RETURNING id) TO STDOUT
----
8
COPY 1

query
COPY stock (id, id) TO STDOUT
----
ERROR 42701: column "id" specified more than once

query
COPY stock TO STDOUT (QUOTE '*')
----
ERROR 0A000: COPY QUOTE requires CSV mode

query
COPY stock FROM STDIN (FORMAT csv, FORMAT text)
----
ERROR 42601: conflicting or redundant options

query only=spandrel
COPY stock TO 'stock.csv'
----
ERROR 0A000: COPY with a file on the server is not supported

query only=spandrel
COPY stock FROM PROGRAM 'true'
----
ERROR 0A000: COPY with a program on the server is not supported
