CREATE TABLE article (
  slug TEXT PRIMARY KEY,
  body TEXT NOT NULL -- idlint: bytes=1500
) WITHOUT ROWID;
