-- migrations/1_start.up.sql --
CREATE TABLE member (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
-- migrations/2_add_city.up.sql --
ALTER TABLE member ADD COLUMN city TEXT;
-- migrations/3_add_phone.up.sql --
ALTER TABLE member ADD COLUMN phone TEXT;
