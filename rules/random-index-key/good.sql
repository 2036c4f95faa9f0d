CREATE TABLE upload (
  id TEXT PRIMARY KEY NOT NULL, -- idlint: key=ulid
  name TEXT
);
