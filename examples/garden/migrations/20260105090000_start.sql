-- migrate:up
CREATE TABLE garden (id INTEGER PRIMARY KEY, soil TEXT NOT NULL);
CREATE TABLE planting (
  id INTEGER PRIMARY KEY,
  garden_id INTEGER NOT NULL REFERENCES garden ON DELETE CASCADE,
  crop TEXT NOT NULL
);
CREATE INDEX planting_garden ON planting (garden_id);

-- migrate:down
