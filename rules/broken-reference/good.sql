-- migrations/0001_start.sql --
CREATE TABLE shelf (id INTEGER PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE book (id INTEGER PRIMARY KEY, shelf_id INTEGER NOT NULL REFERENCES shelf (id));
CREATE INDEX book_shelf ON book (shelf_id);
-- migrations/0002_optional_title.sql --
PRAGMA foreign_keys = OFF;
CREATE TABLE shelf_new (id INTEGER PRIMARY KEY, title TEXT);
INSERT INTO shelf_new (id, title) SELECT id, title FROM shelf;
DROP TABLE shelf;
ALTER TABLE shelf_new RENAME TO shelf;
