-- t:time-ordered-key: Make the DEFAULT of id a UUIDv7; no query changes. Existing ids stay as they are; a new
-- id shows when it was made.
--
-- kid:add-index: Add an index on t_id. No query changes.
--
-- Written by idlint. It needs SQLite 3.33 or later.
-- It rebuilds t, kid, and holds the write lock until it ends. Stop the application first.
-- Foreign keys may be on while it runs, so each table is rebuilt with all its descendants.
-- If the database keeps statistics, run ANALYZE afterwards.

-- Each check leaves a receipt here, and a constraint's name says why it failed. The gate at the end undoes
-- everything unless all the receipts are there. Each later SAVEPOINT opens a new transaction if SQLite has
-- rolled this one back, as on a full disk.
SAVEPOINT idlint;
DROP TABLE IF EXISTS temp.idlint_bc0bbb;
CREATE TEMP TABLE idlint_bc0bbb (
  claim, result,
  CONSTRAINT "idlint: this script needs SQLite 3.33 or later"
    CHECK (claim <> 'SQLite is recent enough' OR result IS 1),
  CONSTRAINT "idlint: t, its indexes or its triggers are not as planned. Plan again with: idlint migrate DATABASE"
    CHECK (claim <> 't is as planned' OR result IS 1),
  CONSTRAINT "idlint: kid, its indexes or its triggers are not as planned. Plan again with: idlint migrate DATABASE"
    CHECK (claim <> 'kid is as planned' OR result IS 1),
  CONSTRAINT "idlint: a table that this script does not know refers to t or kid. Plan again with: idlint migrate DATABASE"
    CHECK (claim <> 'all children are known' OR result IS 1),
  CONSTRAINT "idlint: not every row was copied"
    CHECK (claim <> 'all rows are copied' OR result IS 1),
  CONSTRAINT "idlint: a table, an index or a trigger is not as it should be"
    CHECK (claim <> 'all is in place' OR result IS 1),
  CONSTRAINT "idlint: a row lost its parent"
    CHECK (claim <> 'no new orphans' OR result IS 1),
  CONSTRAINT "idlint: a step failed, so all were undone" CHECK (claim <> 'gate' OR result)
);
INSERT INTO idlint_bc0bbb VALUES ('SQLite is recent enough',
  CAST(substr(sqlite_version(), 3) AS INTEGER) >= 33);

-- The live definitions, without comments, blanks and quotes, must be those that were planned for.
CREATE TEMP VIEW idlint_live_bc0bbb AS WITH RECURSIVE
  blocks(t, s) AS (SELECT tbl_name, sql || char(10) FROM sqlite_master
    WHERE sql NOT NULL AND tbl_name COLLATE NOCASE IN ('t', 'kid')
    UNION ALL SELECT t, substr(s, 1, instr(s, '/*') - 1) || substr(s, instr(s, '*/') + 2) FROM blocks
    WHERE instr(s, '/*') BETWEEN 1 AND instr(s, '*/') - 2),
  lines(t, s) AS (SELECT t, s FROM blocks WHERE instr(s, '/*') NOT BETWEEN 1 AND instr(s, '*/') - 2
    UNION ALL SELECT t, substr(s, 1, instr(s, '--') - 1)
      || substr(s, instr(s, '--') + instr(substr(s, instr(s, '--')), char(10)) - 1) FROM lines
    WHERE instr(s, '--')),
  marks(t, s, m) AS (SELECT t, s, char(32, 9, 10, 13, 34, 39, 96, 91, 93, 59) FROM lines
    WHERE NOT instr(s, '--')
    UNION ALL SELECT t, replace(s, substr(m, 1, 1), ''), substr(m, 2) FROM marks WHERE m <> '')
  SELECT t AS owner, s AS definition FROM marks WHERE m = '';
INSERT INTO idlint_bc0bbb VALUES ('t is as planned',
  (SELECT count(*) = 1 AND min(definition COLLATE NOCASE IN (
    'CREATETABLEt(idTEXTPRIMARYKEYDEFAULT(lower(hex(randomblob(16)))),nameTEXT)WITHOUTROWID'
  )) FROM idlint_live_bc0bbb WHERE owner = 't' COLLATE NOCASE)
  AND (SELECT count(*) FROM pragma_table_xinfo('t')) = 2);
INSERT INTO idlint_bc0bbb VALUES ('kid is as planned',
  (SELECT count(*) = 1 AND min(definition COLLATE NOCASE IN (
    'CREATETABLEkid(nINTEGERPRIMARYKEY,t_idTEXTREFERENCESt(id)ONDELETECASCADE)'
  )) FROM idlint_live_bc0bbb WHERE owner = 'kid' COLLATE NOCASE)
  AND (SELECT count(*) FROM pragma_table_xinfo('kid')) = 2);
DROP VIEW idlint_live_bc0bbb;
INSERT INTO idlint_bc0bbb VALUES ('all children are known',
  NOT EXISTS (SELECT 1 FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS f
    WHERE m.type = 'table' AND f."table" COLLATE NOCASE IN ('t', 'kid')
    AND m.name COLLATE NOCASE NOT IN ('kid')));
INSERT INTO idlint_bc0bbb VALUES ('orphans before', (SELECT count(*) FROM pragma_foreign_key_check('kid')));

-- Rows may arrive before their parents.
PRAGMA defer_foreign_keys = ON;

-- Set the old rows aside. The legacy rename leaves views and other tables' triggers alone.
PRAGMA legacy_alter_table = ON;
SAVEPOINT idlint_step;
ALTER TABLE t RENAME TO t_old_bc0bbb;
SAVEPOINT idlint_step;
ALTER TABLE kid RENAME TO kid_old_bc0bbb;
PRAGMA legacy_alter_table = OFF;

-- The new t.
CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (printf('%012x7%03x%04x%012x', round((julianday('now') - 2440587.5) * 86400000), random() & 0xfff, random() & 0x3fff | 0x8000, random() & 0xffffffffffff)), name TEXT) WITHOUT ROWID;
INSERT OR ABORT INTO t (id, name)
  SELECT o.id, o.name FROM t_old_bc0bbb AS o;
INSERT INTO idlint_bc0bbb VALUES ('all rows are copied',
  (SELECT count(*) FROM t) = (SELECT count(*) FROM t_old_bc0bbb));

-- The new kid, as it was: dropping its parent could delete or change its rows.
CREATE TABLE kid (n INTEGER PRIMARY KEY, t_id TEXT REFERENCES t (id) ON DELETE CASCADE);
INSERT OR ABORT INTO kid (n, t_id)
  SELECT o.n, o.t_id FROM kid_old_bc0bbb AS o;
INSERT INTO idlint_bc0bbb VALUES ('all rows are copied',
  (SELECT count(*) FROM kid) = (SELECT count(*) FROM kid_old_bc0bbb));

-- Every row is across. Drop what was set aside, and restore the rest.
DROP TABLE kid_old_bc0bbb;
DROP TABLE t_old_bc0bbb;
SAVEPOINT idlint_step;
CREATE INDEX kid_t_id_idx ON kid (t_id);
PRAGMA defer_foreign_keys = OFF;

-- Check the result.
INSERT INTO idlint_bc0bbb VALUES ('all is in place',
  (SELECT count(*) FROM sqlite_master WHERE sql NOT NULL AND tbl_name COLLATE NOCASE IN ('t', 'kid')) = 3
  AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name <> 'idlint_bc0bbb' AND instr(sql, '_old_bc0bbb')));
INSERT INTO idlint_bc0bbb VALUES ('no new orphans',
  (SELECT count(*) FROM pragma_foreign_key_check('kid'))
  <= (SELECT result FROM idlint_bc0bbb WHERE claim = 'orphans before'));

-- The gate. It is passed twice, so that no single error can hold it open.
CREATE TEMP TABLE IF NOT EXISTS idlint_bc0bbb (claim, result, CONSTRAINT "idlint: a step failed, so all were undone" CHECK (claim <> 'gate' OR result));
INSERT OR ROLLBACK INTO idlint_bc0bbb
  SELECT 'gate', count(*) = 9 FROM idlint_bc0bbb WHERE claim <> 'gate';
INSERT OR ROLLBACK INTO idlint_bc0bbb
  SELECT 'gate', count(*) = 9 FROM idlint_bc0bbb WHERE claim <> 'gate';
DROP TABLE IF EXISTS temp.idlint_bc0bbb;
RELEASE idlint;
