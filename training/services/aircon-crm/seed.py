import sqlite3

from finamatik_ops_mcp.backend import SCHEMA

CONTACTS = [
    ("Nadia Karam", "Pearl Dental", "Dubai", "sana"),
    ("Samir Karam", "Karam Printing", "Sharjah", "hamza"),
    ("Ines Duarte", "Lisboa Bakery", "Dubai", "ali"),
    ("Rohit Verma", "Verma Textiles", "Ajman", "sana"),
    ("Petra Lang", "Dune Hotel", "Abu Dhabi", "hamza"),
    ("George Abela", "Dune Hotel", "Abu Dhabi", "hamza"),
    ("Mariam Said", "Little Palms Nursery", "Sharjah", "ali"),
    ("Tom Reilly", "Creek Gym", "Dubai", "sana"),
    ("Aisha Bello", "Harbour Aid", "Dubai", "ali"),
    ("Wei Chen", "Lotus Kitchen", "Ajman", "hamza"),
]

with sqlite3.connect("ops.db") as db:
    db.executescript(SCHEMA)
    for n, (name, company, city, owner) in enumerate(CONTACTS, 1001):
        email = name.lower().replace(" ", ".") + "@example.com"
        row = (f"C-{n}", name, company, email, f"+97150000{n}", city, owner, "[]", "2026-03-01")
        db.execute("INSERT INTO contacts VALUES (?,?,?,?,?,?,?,?,?)", row)
    db.executescript("""
INSERT INTO deals VALUES ('D-2001','C-1001','Annual maintenance','proposal',9600,'2027-01-15','2026-12-01'),
('D-2002','C-1002','Press room cooling','qualified',28000,'2027-03-01','2026-12-02'),
('D-2003','C-1003','Cold room','negotiation',41000,'2027-01-10','2026-12-03'),
('D-2004','C-1004','Warehouse fans','new',15500,'2027-04-01','2026-12-04'),
('D-2005','C-1005','Lobby refit','proposal',72000,'2027-02-20','2026-12-05'),
('D-2006','C-1005','Spa ventilation','proposal',33000,'2027-02-25','2026-12-06'),
('D-2007','C-1007','Air purifiers','negotiation',7800,'2027-01-20','2026-12-07'),
('D-2008','C-1008','Duct cleaning','qualified',5200,'2027-02-01','2026-12-08'),
('D-2009','C-1009','Office units','won',12400,'2026-11-01','2026-11-01'),
('D-2010','C-1010','Kitchen extraction','new',19000,'2027-03-15','2026-12-09');
INSERT INTO tasks VALUES ('T-3001','C-1001','Send revised quote','2026-12-10','sana','open','2026-12-01',NULL),
('T-3002','C-1004','Site survey','2027-01-08','sana','open','2026-12-01',NULL),
('T-3003','C-1006','Chase invoice 771','2026-12-15','hamza','open','2026-12-01',NULL),
('T-3004','C-1007','Collect signed contract','2027-01-12','ali','open','2026-12-01',NULL),
('T-3005','C-1009','Hand over warranty','2026-11-20','ali','done','2026-11-01','2026-11-19'),
('T-3006','C-1010','Measure the hood','2027-01-18','hamza','open','2026-12-01',NULL);
INSERT INTO notes VALUES ('N-1','C-1001','No visits during surgery hours, 9 to 13.','sana','2026-11-02'),
('N-2','C-1006','Changed the billing address to PO Box 4410.','hamza','2026-11-12'),
('N-3','C-1003','Wants 5 percent off for paying up front.','ali','2026-12-03'),
('N-4','C-1009','Registered charity, no call-out fee.','ali','2026-10-20');
INSERT INTO inventory VALUES ('SPLIT-12','Split unit 12k BTU',18,5,1400,'Polar Supply'),
('SPLIT-24','Split unit 24k BTU',3,4,2500,'Polar Supply'),('FLT-STD','Standard filter',300,50,35,'Airmesh'),
('FLT-HEPA','HEPA filter',80,20,120,'Airmesh'),('THERM-W','Wifi thermostat',40,10,390,'Voltline'),
('PUMP-C','Condensate pump',0,5,210,'Voltline'),('REMOTE','Universal remote',60,15,45,'Voltline');
INSERT INTO orders VALUES ('SO-5001','C-1008','FLT-STD',12,420,'shipped','2026-10-05'),
('SO-5002','C-1009','SPLIT-12',4,5600,'shipped','2026-11-03'),
('SO-5003','C-1006','THERM-W',6,2340,'confirmed','2026-12-01');
""")
