-- migrations/0001_start.sql --
CREATE TABLE shelf (id INTEGER PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE book (id INTEGER PRIMARY KEY, shelf_id INTEGER NOT NULL REFERENCES shelf (id));
CREATE INDEX book_shelf ON book (shelf_id);
-- migrations/0002_optional_title.sql --
PRAGMA foreign_keys = OFF;
ALTER TABLE shelf RENAME TO shelf_old;
CREATE TABLE shelf (id INTEGER PRIMARY KEY, title TEXT);
INSERT INTO shelf (id, title) SELECT id, title FROM shelf_old;
DROP TABLE shelf_old;
