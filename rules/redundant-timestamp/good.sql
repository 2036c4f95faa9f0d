CREATE TABLE note (
  id BLOB PRIMARY KEY NOT NULL, -- idlint: key=ulid
  body TEXT
);
