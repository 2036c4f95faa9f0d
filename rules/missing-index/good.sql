-- schema.sql --
CREATE TABLE delivery (id INTEGER PRIMARY KEY, tracking_code TEXT NOT NULL, address TEXT);
CREATE INDEX delivery_tracking_code ON delivery (tracking_code);
-- app.py --
def find(db, code):
    return db.execute("SELECT address FROM delivery WHERE tracking_code = ?", (code,)).fetchall()
