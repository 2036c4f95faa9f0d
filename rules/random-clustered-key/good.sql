CREATE TABLE event (
  id BLOB PRIMARY KEY, -- idlint: key=uuid7
  data BLOB
) WITHOUT ROWID;
