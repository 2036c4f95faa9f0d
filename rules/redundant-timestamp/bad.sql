CREATE TABLE note (
  id BLOB PRIMARY KEY NOT NULL, -- idlint: key=ulid
  created_at INTEGER NOT NULL,
  body TEXT
);
