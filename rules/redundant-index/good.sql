CREATE TABLE contact (id INTEGER PRIMARY KEY, email TEXT, name TEXT);
CREATE INDEX contact_email_name ON contact (email, name);
