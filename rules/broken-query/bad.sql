-- migrations/0001_init.sql --
CREATE TABLE kiln (id INTEGER PRIMARY KEY, degrees INTEGER);
-- migrations/0002_rename.sql --
ALTER TABLE kiln RENAME COLUMN degrees TO celsius;
-- app.py --
def heat(db, kiln):
    return db.execute("SELECT degrees FROM kiln WHERE id = ?", (kiln,)).fetchone()
