CREATE TABLE account (
  id INTEGER PRIMARY KEY, -- idlint: exposed
  email TEXT NOT NULL
);
