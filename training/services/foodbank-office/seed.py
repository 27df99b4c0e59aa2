import json
import sqlite3
from pathlib import Path

with sqlite3.connect("donors.db") as db:
    db.executescript("""
CREATE TABLE donors (id INTEGER PRIMARY KEY, name TEXT, email TEXT, town TEXT, gift_aid INTEGER, newsletter INTEGER);
INSERT INTO donors VALUES (1,'Ruth Miller','ruth@example.org','Ludlow',1,1),
(2,'Owen Miller','owen@example.org','Clun',0,1),(3,'Priya Nair','priya@example.org','Ludlow',1,1),
(4,'Teme Bakery','shop@teme.example','Tenbury',0,0),(5,'Harold Finch',NULL,'Clun',1,0),
(6,'Agnes Okoro','agnes@example.org','Ludlow',0,1),(7,'Jon Pryce','jon@example.org','Tenbury',1,1),
(8,'Jon Price','jprice@example.org','Knighton',0,1),(9,'Ludlow Rotary','club@rotary.example','Ludlow',0,0),
(10,'Test Donor','test@example.org','Nowhere',0,0),(11,'Beatriz Lopes','bia@example.org','Clun',0,1);
CREATE TABLE campaigns (id INTEGER PRIMARY KEY, name TEXT, target REAL, status TEXT);
INSERT INTO campaigns VALUES (1,'Winter Appeal 2025',2000,'closed'),(2,'Winter Appeal 2026',3000,'open'),
(3,'Van Fund',5000,'open'),(4,'Harvest 2026',600,'open');
CREATE TABLE donations (id INTEGER PRIMARY KEY, donor_id INTEGER REFERENCES donors,
campaign_id INTEGER REFERENCES campaigns, received TEXT, amount REAL, method TEXT, thanked INTEGER DEFAULT 0);
INSERT INTO donations VALUES (101,1,1,'2025-12-02',100,'cheque',1),(102,5,1,'2025-12-09',250,'cheque',1),
(103,9,3,'2026-06-14',1500,'transfer',1),(104,3,3,'2026-07-01',80,'card',1),(105,4,4,'2026-09-28',120,'cash',0),
(106,6,4,'2026-10-02',35,'card',1),(107,1,2,'2026-11-03',150,'cheque',0),(108,2,2,'2026-11-05',40,'card',0),
(109,7,2,'2026-11-11',60,'card',1),(110,7,2,'2026-11-11',60,'card',0),(111,8,3,'2026-11-18',500,'transfer',0),
(112,11,2,'2026-11-24',25,'cash',0),(113,3,2,'2026-12-01',200,'transfer',0);
CREATE TABLE volunteers (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, role TEXT, dbs_expires TEXT, active INTEGER);
INSERT INTO volunteers VALUES (1,'Sam Hale','07700 900101','driver','2027-01-20',1),
(2,'Sam Whitaker','07700 900102','packer','2028-04-02',1),(3,'Meera Joshi','07700 900103','front desk','2027-02-11',1),
(4,'Colin Webb','07700 900104','driver','2026-10-30',1),(5,'Edith Lowe','07700 900105','packer','2027-09-15',1);
CREATE TABLE shifts (id INTEGER PRIMARY KEY, day TEXT, slot TEXT, volunteer_id INTEGER REFERENCES volunteers);
INSERT INTO shifts VALUES (1,'2027-01-05','morning',3),(2,'2027-01-05','afternoon',1),(3,'2027-01-07','morning',NULL),
(4,'2027-01-07','afternoon',2),(5,'2027-01-12','morning',5),(6,'2027-01-12','afternoon',NULL);
""")
with sqlite3.connect("expenses.db") as db:
    db.executescript("""
INSERT INTO expenses (date, amount, category, subcategory, note) VALUES
('2026-10-03',412.5,'food','tins','Cash and carry'),('2026-10-09',58.2,'transport','fuel','Diesel for the van'),
('2026-10-15',96,'utilities','electricity','October bill'),('2026-10-21',14.99,'food','','Printer paper'),
('2026-11-02',388.1,'food','tins','Cash and carry'),('2026-11-06',61.4,'transport','fuel','Diesel for the van'),
('2026-11-10',245,'transport','repairs','Van brakes'),('2026-11-15',104,'utilities','electricity','November bill'),
('2026-11-17',27.2,'office','postage','Stamps for the appeal'),
('2026-11-17',27.2,'office','postage','Stamps for the appeal'),
('2026-11-20',63.9,'transport','fuel','Diesel for the van'),('2026-11-26',175,'food','fresh','Vegetable boxes'),
('2026-12-02',18.5,'volunteers','refreshments','Tea and biscuits'),('2026-12-04',320,'office','','Toner'),
('2026-12-08',45,'volunteers','training','First aid course deposit'),('2026-12-10',540,'food','hampers','Hampers');
""")
budget = {"food": 700, "transport": 250, "utilities": 120, "office": 80, "volunteers": 100}
Path("budget.json").write_text(json.dumps(budget))
