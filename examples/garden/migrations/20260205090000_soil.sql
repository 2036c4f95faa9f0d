-- migrate:up
PRAGMA foreign_keys = OFF;
CREATE TABLE garden_new (id INTEGER PRIMARY KEY, soil TEXT);
INSERT INTO garden_new (id, soil) SELECT id, soil FROM garden;
DROP TABLE garden;
ALTER TABLE garden_new RENAME TO garden;

-- migrate:down
