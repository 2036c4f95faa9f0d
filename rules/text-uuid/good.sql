CREATE TABLE customer (
  id BLOB PRIMARY KEY NOT NULL, -- idlint: key=uuid7
  name TEXT NOT NULL
);
