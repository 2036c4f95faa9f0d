-- The schema that `idlint compare` measures when it is given none. It reads the same in every dialect.
CREATE TABLE customer (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,          -- idlint: bytes=16
  email TEXT NOT NULL,         -- idlint: bytes=28
  age INTEGER,
  created_at INTEGER NOT NULL
);

CREATE TABLE purchase (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL,
  cents INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  FOREIGN KEY (customer_id) REFERENCES customer (id)
);
CREATE INDEX purchase_customer ON purchase (customer_id);
