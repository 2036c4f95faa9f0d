-- schema.sql --
CREATE TABLE delivery (id INTEGER PRIMARY KEY, tracking_code TEXT NOT NULL, address TEXT);
-- app.py --
def find(db, code):
    return db.execute("SELECT address FROM delivery WHERE tracking_code = ?", (code,)).fetchall()
