CREATE TABLE article (
  slug TEXT PRIMARY KEY NOT NULL,
  body TEXT NOT NULL -- idlint: bytes=1500
);
