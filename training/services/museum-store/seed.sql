CREATE TABLE locations (code TEXT PRIMARY KEY, name TEXT, on_display INTEGER);
INSERT INTO locations VALUES ('G1','Main gallery',1),('G2','Maritime gallery',1),('SA','Store A',0),('SB','Store B',0),
('CW','Conservation workshop',0),('AT','Attic',0);
CREATE TABLE objects (accession TEXT PRIMARY KEY, title TEXT, material TEXT, location TEXT REFERENCES locations(code),
condition TEXT, insured_value REAL, donor TEXT);
CREATE INDEX idx_objects_location ON objects(location);
INSERT INTO objects VALUES ('1962.4','Brass sextant','brass','G2','good',4200,'Capt. Hale'),
('1962.5','Ship''s bell','brass','G2','fair',1800,'Capt. Hale'),('1975.12','Wedding dress, 1890','silk','SA','poor',900,'Mrs Orme'),
('1975.13','Wedding dress, 1924','silk','SA','good',650,'Mrs Orme'),('1981.2','Harbour at Dusk','oil on canvas','G1','good',18000,'Ferris estate'),
('1988.7','Roman coin hoard','silver','G1','good',26000,NULL),('1990.1','Butter churn','oak','SB','fair',150,'J. Pugh'),
('1994.9','Longcase clock','oak','CW','poor',3500,'Ferris estate'),('2003.3','Tithe map','paper','SA','fair',NULL,'Parish council'),
('2011.6','Miner''s lamp','Brass','SB','good',120,'J. Pugh'),('2019.2','Toy theatre','paper','SB','good',NULL,'A. Silva'),
('2020.1','Pharmacy scales','BRASS','SB','fair',300,NULL);
CREATE TABLE borrowers (id INTEGER PRIMARY KEY, name TEXT, contact TEXT, email TEXT);
INSERT INTO borrowers VALUES (1,'County Art Gallery','Helen Voss','helen@gallery.example'),(2,'County Archive','Raj Patel','raj@archive.example'),
(3,'St Anne''s School','Mr Doyle','office@stannes.example'),(4,'Test borrower',NULL,NULL);
CREATE TABLE loans (id INTEGER PRIMARY KEY, accession TEXT REFERENCES objects(accession), borrower_id INTEGER REFERENCES borrowers(id),
lent TEXT, due TEXT, returned TEXT);
INSERT INTO loans VALUES (1,'1981.2',1,'2025-03-01','2025-09-01','2025-08-28'),(2,'2003.3',2,'2026-05-10','2026-11-10',NULL),
(3,'2011.6',3,'2026-11-01','2027-01-15',NULL),(4,'2019.2',1,'2026-10-01','2027-03-01',NULL);
CREATE TABLE movements (id INTEGER PRIMARY KEY, accession TEXT REFERENCES objects(accession), from_code TEXT, to_code TEXT, day TEXT, moved_by TEXT);
INSERT INTO movements VALUES (1,'1994.9','G1','CW','2026-09-14','Tessa'),(2,'1962.4','SA','G2','2026-04-02','Imran'),(3,'1990.1','AT','SB','2026-06-20','Tessa');
CREATE TABLE supplies (sku TEXT PRIMARY KEY, item TEXT, on_hand INTEGER, reorder_at INTEGER, unit_cost REAL);
INSERT INTO supplies VALUES ('BOX-S','Archive box, small',34,10,3.2),('BOX-L','Archive box, large',6,10,5.9),('GLV-M','Nitrile gloves, pack',12,4,7.5),
('TIS-1','Acid-free tissue, roll',2,3,18),('GEL-5','Silica gel sachet',80,30,0.6),('LBL-1','Tyvek labels, pack',9,2,11);
CREATE TABLE objects_import_2019 (accession TEXT, title TEXT);
INSERT INTO objects_import_2019 VALUES ('2019.2','Toy theatre'),('1990.1','Butter churn');
