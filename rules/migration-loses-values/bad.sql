-- migrations/001_start.sql --
CREATE TABLE parcel (id INTEGER PRIMARY KEY, sender TEXT, receiver TEXT);
-- migrations/002_change.sql --
CREATE TABLE parcel_new (id INTEGER PRIMARY KEY, receiver TEXT, sender TEXT);
INSERT INTO parcel_new SELECT * FROM parcel;
DROP TABLE parcel;
ALTER TABLE parcel_new RENAME TO parcel;
