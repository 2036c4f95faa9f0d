CREATE TABLE post (id INTEGER PRIMARY KEY, title TEXT);
CREATE TABLE tag (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE post_tag (
  id INTEGER PRIMARY KEY,
  post_id INTEGER NOT NULL REFERENCES post,
  tag_id INTEGER NOT NULL REFERENCES tag,
  UNIQUE (post_id, tag_id)
);
CREATE INDEX post_tag_tag ON post_tag (tag_id);
