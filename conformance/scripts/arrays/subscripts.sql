exec
CREATE TABLE grids (id int PRIMARY KEY, cells int[]);
INSERT INTO grids VALUES (1, '{{1,2,3},{4,5,6}}'), (2, '[3:5]={7,8,9}'), (3, NULL)
----

query
SELECT id, cells[2][3] AS one, cells[4] AS other, cells[2:][:2] AS corner, cells[4:9] AS clipped
  FROM grids ORDER BY id
----
id | one | other | corner | clipped
1 | 6 | NULL | {{4,5}} | {}
2 | NULL | 8 | {} | {8,9}
3 | NULL | NULL | NULL | NULL

-- One dimension grows in either direction, padded with NULLs.
query unordered
UPDATE grids SET cells[1] = 0, cells[7:8] = '{1,2}' WHERE id > 1 RETURNING id, cells
----
id | cells
2 | {0,NULL,7,8,9,NULL,1,2}
3 | {0,NULL,NULL,NULL,NULL,NULL,1,2}
UPDATE 2

query
UPDATE grids SET cells[1:2][2:2] = '{{20},{50}}' WHERE id = 1 RETURNING cells
----
cells
{{1,20,3},{4,50,6}}
UPDATE 1

query
UPDATE grids SET cells[3][1] = 0 WHERE id = 1
----
ERROR 2202E: array subscript out of range

query
UPDATE grids SET cells[1:3] = '{1}' WHERE id = 2
----
ERROR 2202E: source array too small

query
UPDATE grids SET cells[NULL] = 1 WHERE id = 2
----
ERROR 22004: array subscript in assignment must not be null

query only=spandrel
UPDATE grids SET cells[2000000000] = 1 WHERE id = 2
----
ERROR 54000: array size exceeds the maximum allowed (16777216)
