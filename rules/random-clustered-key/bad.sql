CREATE TABLE event (
  id BLOB PRIMARY KEY, -- idlint: key=uuid4
  data BLOB
) WITHOUT ROWID;
