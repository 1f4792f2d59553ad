// A wholesaler in the shape of TPC-C's, at a tenth of its customers and stock for each warehouse.

export const DISTRICTS = 10;
export const CUSTOMERS = 300;
export const ITEMS = 10_000;

/** Spandrel stores each table's rows with their parent's. Neither system checks that the parent exists. */
export function schemaSql(warehouses: number, interleaves: boolean): string {
  const within = (parent: string): string => (interleaves ? `INTERLEAVE IN ${parent}` : "");
  return `
    CREATE TABLE item (item int PRIMARY KEY, name text, price numeric(5, 2));
    CREATE TABLE warehouse (w int PRIMARY KEY, tax numeric(4, 4), ytd numeric(12, 2));
    CREATE TABLE stock (w int, item int, quantity int, ytd int, PRIMARY KEY (w, item)) ${within("warehouse")};
    CREATE TABLE district (w int, d int, tax numeric(4, 4), ytd numeric(12, 2), next_order int,
      PRIMARY KEY (w, d)) ${within("warehouse")};
    CREATE TABLE customer (w int, d int, c int, name text, discount numeric(4, 4), balance numeric(12, 2),
      PRIMARY KEY (w, d, c)) ${within("district")};
    CREATE TABLE orders (w int, d int, o int, c int, entered timestamptz, carrier int,
      PRIMARY KEY (w, d, o)) ${within("district")};
    CREATE TABLE order_line (w int, d int, o int, line int, item int, quantity int, amount numeric(6, 2),
      delivered timestamptz, PRIMARY KEY (w, d, o, line)) ${within("orders")};
    CREATE TABLE new_order (w int, d int, o int, PRIMARY KEY (w, d, o)) ${within("district")};
    CREATE TABLE history (w int, d int, c int, paid timestamptz, amount numeric(6, 2));
    CREATE INDEX ON orders (w, d, c, o);

    INSERT INTO item SELECT n, md5(n::text), 1 + n % 9900 / 100.0 FROM generate_series(1, ${ITEMS}) AS n;
    INSERT INTO warehouse SELECT n, 0.1, 0 FROM generate_series(1, ${warehouses}) AS n;
    INSERT INTO stock SELECT w, item, 10 + item % 91, 0 FROM warehouse, item;
    INSERT INTO district SELECT w, n, 0.05, 0, ${CUSTOMERS + 1} FROM warehouse, generate_series(1, ${DISTRICTS}) AS n;
    INSERT INTO customer SELECT w, d, n, md5(n::text), 0.1, 0 FROM district, generate_series(1, ${CUSTOMERS}) AS n;
    INSERT INTO orders SELECT w, d, c, c, now(), NULL FROM customer;
    INSERT INTO new_order SELECT w, d, o FROM orders;
    INSERT INTO order_line SELECT w, d, o, n, 1 + (o * 31 + n * 97 + d) % ${ITEMS}, 5, 10, NULL
      FROM orders, generate_series(1, 10) AS n`;
}

/** Each column is true if no transaction was lost or applied in part. */
export const CONSISTENCY_SQL = `SELECT
  (SELECT sum(ytd) FROM warehouse) = (SELECT sum(ytd) FROM district),
  (SELECT sum(ytd) FROM warehouse) = (SELECT coalesce(sum(amount), 0) FROM history),
  (SELECT sum(next_order - 1) FROM district) = (SELECT count(*) FROM orders),
  (SELECT count(*) FROM new_order) = (SELECT count(*) FROM orders WHERE carrier IS NULL)`;
