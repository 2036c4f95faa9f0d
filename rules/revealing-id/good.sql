CREATE TABLE account (
  id INTEGER PRIMARY KEY,
  public_id BLOB NOT NULL UNIQUE, -- idlint: key=uuid4 exposed
  email TEXT NOT NULL
);
