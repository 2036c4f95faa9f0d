-- migrations/0001_start.sql --
CREATE TABLE member (id INTEGER PRIMARY KEY, email TEXT NOT NULL, name TEXT NOT NULL);
CREATE UNIQUE INDEX member_email ON member (email);
-- migrations/0002_optional_name.sql --
CREATE TABLE member_new (id INTEGER PRIMARY KEY, email TEXT NOT NULL, name TEXT);
INSERT INTO member_new (id, email, name) SELECT id, email, name FROM member;
DROP TABLE member;
ALTER TABLE member_new RENAME TO member;
CREATE UNIQUE INDEX member_email ON member (email);
