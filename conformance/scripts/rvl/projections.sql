-- RVL: a query groups by the columns that it selects.
exec only=spandrel
SET spandrel.dialect = 'rvl'
----

exec only=spandrel
CREATE TABLE Building (BldgId INT64 NOT NULL, CityId STRING(MAX), Capacity INT64 OPTIONS (aggregation = 'sum')) PRIMARY KEY (BldgId);
  CREATE TABLE Employee (EmpId INT64 NOT NULL, DeptId STRING(MAX), BldgId INT64, Salary INT64) PRIMARY KEY (EmpId);
  ALTER TABLE Employee ALTER COLUMN Salary SET (aggregation = 'sum');
  INSERT Building (BldgId, CityId, Capacity) VALUES (1, 'Ely', 100), (2, 'Ely', 50), (3, 'Rye', 7), (4, 'Rye', 1000);
  INSERT Employee (EmpId, DeptId, BldgId, Salary) VALUES (1, 'a', 1, 10), (2, 'a', 1, 20), (3, 'b', 1, 40), (4, 'b', 2, 80), (5, 'b', 3, 160), (6, 'a', NULL, 320)
----

query unordered only=spandrel
Q0 = SELECT * FROM Employee LEFT JOIN Building USING (BldgId); Q1 = SELECT DeptId, Salary FROM Q0;
----
DeptId | Salary
a | 350
b | 280

query unordered only=spandrel
Q0 = SELECT * FROM Employee LEFT JOIN Building USING (BldgId); SELECT CityId, Salary, Capacity FROM Q0
----
CityId | Salary | Capacity
Ely | 150 | 150
NULL | 320 | NULL
Rye | 160 | 7

exec only=spandrel
CREATE VIEW TEMPLATE Staff { return SELECT * FROM Employee LEFT JOIN Building USING (BldgId); }
----

query only=spandrel
SELECT spandrel.view_sql('staff', columns => ['deptid', 'salary']) AS sql
----
sql
SELECT employee.deptid AS deptid, CAST(sum(employee.salary) AS bigint) AS salary FROM public.employee GROUP BY 1

query only=spandrel
SELECT spandrel.rvl_sql('SELECT CityId, Salary, Capacity FROM Staff') AS sql
----
sql
SELECT building.cityid AS cityid, CAST(sum(employee.salary) AS bigint) AS salary, CAST(sum(building.capacity) AS bigint) AS capacity FROM ( SELECT employee.bldgid AS bldgid, CAST(sum(employee.salary) AS bigint) AS salary FROM public.employee GROUP BY 1 ) AS employee LEFT JOIN public.building ON (employee.bldgid = building.bldgid) GROUP BY 1

query only=spandrel
EXPLAIN (COSTS OFF) SELECT DeptId, Salary FROM Staff
----
QUERY PLAN
Project sum::bigint
  GroupBy final  by: deptid  compute: sum(salary)
    DistributedUnion employee
      GroupBy local  by: deptid  compute: sum(salary)
        Scan employee

-- A building counts once, whatever is joined to it, filtered on or computed.
query only=spandrel
SELECT Capacity FROM Staff WHERE DeptId IN ('a', 'b')
----
Capacity
157

query only=spandrel
SELECT Capacity FROM (SELECT DeptId, Capacity FROM Staff)
----
Capacity
157

query only=spandrel
SELECT EmpId > 1 AS later, Capacity, Salary FROM Staff ORDER BY 1
----
later | Capacity | Salary
f | 100 | 10
t | 157 | 620

-- A measure in an expression has its value in the rows of FROM.
query only=spandrel
SELECT DeptId, Salary FROM Staff WHERE Salary < 100 ORDER BY Salary DESC
----
DeptId | Salary
b | 120
a | 30

query only=spandrel
SELECT DeptId FROM (SELECT DeptId, Salary FROM Staff) WHERE Salary > 300
----
DeptId
a

query only=spandrel
SELECT CityId, 1 AS people [aggregation = "sum"], Salary AS top [aggregation = "max"], Capacity * 2 AS doubled [aggregation = "sum"] FROM Staff ORDER BY CityId
----
CityId | people | top | doubled
NULL | 1 | 320 | NULL
Ely | 4 | 80 | 300
Rye | 1 | 160 | 14

query only=spandrel
SELECT CityId, Salary / Capacity AS ratio FROM (SELECT CityId, Salary, Capacity FROM Staff) ORDER BY ratio DESC LIMIT 1
----
CityId | ratio
Rye | 22.857142857142858

query only=spandrel
SELECT Salary FROM (SELECT BldgId, Salary FROM Employee ORDER BY Salary DESC LIMIT 2)
----
Salary
480

query only=spandrel
SELECT BldgId, Salary, Capacity FROM Employee FULL JOIN Building USING (BldgId) ORDER BY BldgId
----
BldgId | Salary | Capacity
NULL | 320 | NULL
1 | 70 | 100
2 | 80 | 50
3 | 160 | 7
4 | NULL | 1000

query only=spandrel
WITH both AS (SELECT BldgId, Salary FROM Employee UNION SELECT BldgId, Capacity FROM Building) SELECT * FROM both WHERE BldgId > 2 ORDER BY 1
----
BldgId | Salary
3 | 167
4 | 1000

query only=spandrel
SELECT DeptId FROM Employee UNION SELECT Capacity FROM Building
----
ERROR 42804: column "DeptId" has different aggregations in the operands of UNION

query verbose only=spandrel
SELECT DeptId, SUM(Salary) FROM Employee
----
ERROR 42803: aggregate functions are not allowed in RVL
HINT: Write a measure as: value AS name [aggregation = "sum"].

query verbose only=spandrel
SELECT DeptId FROM Employee GROUP BY DeptId
----
ERROR 42601: RVL has no GROUP BY
HINT: A query groups by the columns that it selects. Filter its measures in a query around it.

query verbose only=spandrel
ALTER TABLE Employee ALTER COLUMN Salary SET (aggregation = 'avg')
----
ERROR 0A000: avg as the aggregation of a measure is not supported
HINT: Count with 1 AS n [aggregation = "sum"], and divide sums in a query around them.

exec only=spandrel
ALTER TABLE Employee ALTER COLUMN Salary SET (aggregation = 'max')
----

query only=spandrel
SELECT DeptId, Salary FROM Staff ORDER BY DeptId
----
DeptId | Salary
a | 320
b | 160
