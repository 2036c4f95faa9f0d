CREATE TABLE customer (
  id CHAR(36) PRIMARY KEY NOT NULL, -- idlint: key=uuid7
  name TEXT NOT NULL
);
