-- migrations/001_start.sql --
CREATE TABLE ticket (id INTEGER PRIMARY KEY, title TEXT NOT NULL);
-- migrations/002_change.sql --
ALTER TABLE ticket ADD COLUMN opened_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP;
