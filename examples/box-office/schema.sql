CREATE TABLE IF NOT EXISTS shows (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  title text NOT NULL
);

CREATE TABLE IF NOT EXISTS seats (
  show_id int NOT NULL REFERENCES shows ON DELETE CASCADE,
  number int NOT NULL,
  price numeric(8, 2) NOT NULL CHECK (price >= 0),
  buyer text,
  PRIMARY KEY (show_id, number)
);
