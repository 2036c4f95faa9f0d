CREATE TABLE upload (
  id TEXT PRIMARY KEY NOT NULL, -- idlint: key=nanoid
  name TEXT
);
