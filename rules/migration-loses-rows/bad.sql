-- migrations/001_start.sql --
CREATE TABLE shelf (id INTEGER PRIMARY KEY, label TEXT NOT NULL);
CREATE TABLE jar (id INTEGER PRIMARY KEY, shelf_id INTEGER NOT NULL REFERENCES shelf ON DELETE CASCADE);
-- migrations/002_change.sql --
PRAGMA foreign_keys = ON;
BEGIN;
PRAGMA foreign_keys = OFF;
CREATE TABLE shelf_new (id INTEGER PRIMARY KEY, label TEXT);
INSERT INTO shelf_new (id, label) SELECT id, label FROM shelf;
DROP TABLE shelf;
ALTER TABLE shelf_new RENAME TO shelf;
COMMIT;
