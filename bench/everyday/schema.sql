-- A small shop. Every value follows from a row's number, so all systems hold the same data.

CREATE TABLE customers (
  id int PRIMARY KEY,
  email text NOT NULL UNIQUE,
  name text NOT NULL,
  referrer_id int,
  tags text[] NOT NULL,
  profile jsonb NOT NULL
);

CREATE TABLE orders (
  id int PRIMARY KEY,
  customer_id int NOT NULL REFERENCES customers,
  status text NOT NULL,
  total numeric(12, 2) NOT NULL,
  placed_at timestamptz NOT NULL,
  note text NOT NULL
);

INSERT INTO customers
SELECT n, 'user' || n || '@example.com', initcap(substr(md5(n::text), 1, 12)), nullif(n / 2, 0),
  ARRAY['tag' || n % 7, 'tag' || n % 31],
  jsonb_build_object('plan', (ARRAY['free', 'team', 'large'])[n % 3 + 1], 'seats', n % 50,
    'address', jsonb_build_object('city', 'City ' || n % 100, 'code', n))
FROM generate_series(1, 20000) AS n;

INSERT INTO orders
SELECT n, n * 7919::bigint % 20000 + 1, (ARRAY['new', 'paid', 'shipped', 'returned'])[n % 4 + 1],
  n * 104729::bigint % 100000 / 100.0, timestamptz '2024-01-01 00:00Z' + n * interval '5 minutes',
  (ARRAY['Leave the parcels at the door', 'Ringing twice is needed', 'Gifts, wrapped in paper'])[n % 3 + 1]
    || ', reference ' || substr(md5(n::text), 1, 8)
FROM generate_series(1, 100000) AS n;

CREATE INDEX ON orders (customer_id);
CREATE INDEX ON orders (placed_at);

CREATE TABLE events (id bigserial PRIMARY KEY, kind text NOT NULL, amount int, at timestamptz DEFAULT now());
CREATE TABLE sessions (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), customer_id int NOT NULL);
CREATE TABLE reviews (id bigserial PRIMARY KEY, order_id int NOT NULL REFERENCES orders, stars int CHECK (stars > 0));
CREATE TABLE counters (id int PRIMARY KEY, hits bigint NOT NULL);
CREATE TABLE scratch (id int PRIMARY KEY, label text);

CREATE TABLE visits (quarter int, customer_id int) PARTITION BY LIST (quarter);
CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
CREATE TABLE visits_2 PARTITION OF visits FOR VALUES IN (2);
CREATE TABLE visits_other PARTITION OF visits DEFAULT;

CREATE FUNCTION sum_of_squares(last int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE total bigint := 0;
BEGIN
  FOR n IN 1..last LOOP total := total + n * n; END LOOP;
  RETURN total;
END $$;

CREATE FUNCTION spent_by(customer int) RETURNS numeric LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT sum(total) FROM orders WHERE customer_id = customer);
END $$;

CREATE TABLE notes (id int, body text, changed_at timestamptz);
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.changed_at := now();
  RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION stamp();

CREATE TABLE refunds (id int PRIMARY KEY, total numeric(12, 2) NOT NULL);
INSERT INTO refunds SELECT id, total FROM orders WHERE id <= 1000;

CREATE TABLE articles (id int PRIMARY KEY, words tsvector NOT NULL);
INSERT INTO articles
SELECT n, to_tsvector('simple', 'an article rare' || n % 2000 || ' common' || n % 20) FROM generate_series(1, 20000) AS n;
CREATE INDEX ON articles USING gin (words);

CREATE TABLE stock (id int PRIMARY KEY, quantity int NOT NULL);
CREATE TABLE carts (id int PRIMARY KEY);
CREATE TABLE cart_items (cart_id int REFERENCES carts ON DELETE CASCADE, line int, PRIMARY KEY (cart_id, line));

CREATE TABLE balances (id int PRIMARY KEY, amount bigint NOT NULL);
INSERT INTO balances SELECT n, 0 FROM generate_series(1, 20000) AS n;
CREATE TABLE audit (id bigserial PRIMARY KEY, operation text, before jsonb, after jsonb);
CREATE FUNCTION record_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO audit (operation, before, after) VALUES (TG_OP, to_jsonb(OLD), to_jsonb(NEW));
  RETURN NULL;
END $$;
CREATE TRIGGER record_change AFTER UPDATE ON balances FOR EACH ROW EXECUTE FUNCTION record_change();

CREATE TABLE jobs (id bigserial PRIMARY KEY, payload text NOT NULL);

CREATE PROCEDURE restock(first int, last int) LANGUAGE plpgsql AS $$
DECLARE sold record;
BEGIN
  FOR sold IN SELECT customer_id FROM orders WHERE id BETWEEN first AND last LOOP
    UPDATE stock SET quantity = quantity + 1 WHERE id = sold.customer_id;
    IF NOT FOUND THEN INSERT INTO stock VALUES (sold.customer_id, 1); END IF;
  END LOOP;
END $$;

CREATE VIEW order_lines AS SELECT o.id, c.name, o.status, o.total FROM orders o JOIN customers c ON c.id = o.customer_id;

CREATE TABLE subscribers (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text NOT NULL UNIQUE, source text);
CREATE TABLE pages (id int PRIMARY KEY, body text NOT NULL);
CREATE TABLE spending (customer_id int PRIMARY KEY, total numeric NOT NULL);

CREATE TABLE coupons (id int PRIMARY KEY, claims int NOT NULL);
CREATE FUNCTION claim(coupon int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO coupons VALUES (coupon, 1);
  RETURN true;
EXCEPTION WHEN unique_violation THEN
  UPDATE coupons SET claims = claims + 1 WHERE id = coupon;
  RETURN false;
END $$;

CREATE TABLE tickets (tenant int, id int, title text NOT NULL, is_done boolean NOT NULL, PRIMARY KEY (tenant, id));
INSERT INTO tickets SELECT n % 100, n / 100 + 1, 'Ticket ' || n, n % 7 = 0 FROM generate_series(0, 19999) AS n;
ALTER TABLE tickets ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON tickets USING (tenant = current_setting('shop.tenant')::int);
CREATE ROLE shop_tenant;
GRANT SELECT, UPDATE ON tickets TO shop_tenant;
