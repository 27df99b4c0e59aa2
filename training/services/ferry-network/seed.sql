CREATE TABLE ports (id INTEGER PRIMARY KEY, name TEXT UNIQUE, population INTEGER, has_car_ramp INTEGER);
INSERT INTO ports VALUES (1,'Arvik',18400,1),(2,'Brenna',3200,1),(3,'Dalsund',5100,1),(4,'Eide',2700,1),(5,'Holm',940,0),
(6,'North Skerry',120,0),(7,'South Skerry',85,0),(8,'Kvam',410,0);
CREATE TABLE vessels (id INTEGER PRIMARY KEY, name TEXT, seats INTEGER, status TEXT, next_survey TEXT);
INSERT INTO vessels VALUES (1,'Tern',180,'in service','2027-03-01'),(2,'Tern II',240,'in service','2027-11-15'),
(3,'Puffin',60,'in service','2027-02-10'),(4,'Gannet',320,'in dock','2027-06-20'),(5,'Eider',45,'in service','2028-01-09');
CREATE TABLE routes (code TEXT PRIMARY KEY, from_port INTEGER REFERENCES ports, to_port INTEGER REFERENCES ports, minutes INTEGER, adult_fare REAL);
INSERT INTO routes VALUES ('R1',1,2,35,9),('R2',1,3,50,12),('R3',2,4,40,10),('R4',3,4,25,7),('R5',4,5,65,15),
('R6',5,6,20,5),('R7',5,7,22,5),('R8',6,7,10,3),('R9',2,8,30,8);
CREATE TABLE sailings (id INTEGER PRIMARY KEY, route TEXT REFERENCES routes, vessel_id INTEGER REFERENCES vessels, day TEXT,
passengers INTEGER, delay_min INTEGER, cancelled_for TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i<180)
INSERT INTO sailings SELECT 5000+i,'R'||(1+i%9),1+i%5,date('2026-07-01','+'||(i/2)||' days'),
CASE WHEN i%23=0 THEN 0 ELSE 8+(i*7)%30+(8-i%9) END,(i*i)%11+(i%9=4)*14,
CASE WHEN i%46=0 THEN 'engine' WHEN i%23=0 THEN 'weather' END FROM n;
UPDATE sailings SET passengers=4100 WHERE id=5077;
CREATE TABLE complaints (id INTEGER PRIMARY KEY, sailing_id INTEGER REFERENCES sailings, customer TEXT, topic TEXT, status TEXT, refund REAL);
INSERT INTO complaints VALUES (1,5023,'Liv Berg','cancellation','open',NULL),(2,5040,'Nils Berg','delay','open',NULL),
(3,5046,'Anita Rao','cancellation','closed',12),(4,5085,'Tom Ness','damaged bicycle','open',NULL),(5,5103,'Joana Reis','delay','open',NULL);
CREATE TABLE tmp_sailings_import AS SELECT * FROM sailings LIMIT 5;
