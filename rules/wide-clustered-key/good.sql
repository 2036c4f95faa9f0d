CREATE TABLE shipment (
  id TEXT PRIMARY KEY NOT NULL, -- idlint: key=ksuid
  port INTEGER,
  day INTEGER,
  carrier INTEGER
);
CREATE INDEX shipment_port ON shipment (port);
CREATE INDEX shipment_day ON shipment (day);
CREATE INDEX shipment_carrier ON shipment (carrier);
