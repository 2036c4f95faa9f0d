-- migrations/001_start.sql --
CREATE TABLE ticket (id INTEGER PRIMARY KEY, title TEXT NOT NULL);
-- migrations/002_change.sql --
ALTER TABLE ticket ADD COLUMN opened_at TEXT NOT NULL DEFAULT '1970-01-01 00:00:00';
UPDATE ticket SET opened_at = CURRENT_TIMESTAMP;
