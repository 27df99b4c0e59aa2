CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, city TEXT);
INSERT INTO suppliers VALUES (1, 'Velotrade', '0113 496 0101', 'Leeds'), (2, 'Lumo Lights', '0117 496 0202', 'Bristol'), (3, 'Sakai Parts', '+81 72 000 0303', 'Osaka');
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price REAL, cost REAL, stock INTEGER, reorder_at INTEGER, supplier_id INTEGER);
INSERT INTO products VALUES
(1, 'Inner tube 700c', 6.5, 2.4, 34, 10, 1), (2, 'Inner tube 26in', 6, 2.2, 4, 10, 1), (3, 'Brake cable', 4, 1.1, 6, 10, 1),
(4, 'Chain lube', 8, 3.5, 2, 5, 1), (5, 'Front light', 25, 12.5, 9, 4, 2), (6, 'Rear light', 16, 8, 11, 4, 2),
(7, 'Helmet adult', 45, 21, 7, 3, 1), (8, 'Helmet kids', 28, 13, 5, 3, 1), (9, 'D-lock', 38, 19, 8, 3, 1),
(10, 'Brass bell', 12, 4, 15, 5, 3), (11, 'Chain 11-speed', 32, 17, 1, 4, 3), (12, 'Floor pump', 30, 14, 6, 2, 1),
(13, 'Bottle cage', 7, 2, 20, 5, 1), (14, 'Neon spoke beads', 2, 0.5, 0, 0, 1), (15, 'Gel saddle', 34, 16, 4, 2, 3);
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, phone TEXT, newsletter INTEGER DEFAULT 0);
INSERT INTO customers VALUES
(1, 'Dave Miller', '07700 900101', 1), (2, 'Dave Okoro', '07700 900102', 0), (3, 'Sue Miller', '07700 900103', 1),
(4, 'Priya Nair', '07700 900104', 1), (5, 'Tom Whitlock', '07700 900105', 0), (6, 'Lucia Ferrer', '07700 900106', 1),
(7, 'Katharine Boyd', '07700 900107', 0), (8, 'Ben Ash', '07700 900108', 1), (9, 'Ben Ash', '07700 900108', 0), (10, 'Omar Haddad', '07700 900110', 0);
CREATE TABLE repairs (id INTEGER PRIMARY KEY, customer_id INTEGER, bike TEXT, job TEXT, status TEXT, quote REAL, mechanic TEXT, booked TEXT);
INSERT INTO repairs VALUES
(101, 1, 'blue Trek hybrid', 'full service', 'in progress', 85, 'Jo', '2026-12-18'), (102, 2, 'black Giant', 'true rear wheel', 'in progress', 25, 'Marek', '2026-12-19'),
(103, 4, 'green Dawes', 'new brake pads', 'in progress', 30, 'Jo', '2026-12-20'), (104, 5, 'Cube e-bike', 'motor noise', 'waiting parts', 140, 'Marek', '2026-12-02'),
(105, 6, 'white Bianchi', 'bar tape', 'ready', 22, 'Jo', '2026-12-15'), (106, 7, 'Pashley', 'puncture', 'booked', 14, NULL, '2026-12-28'),
(107, 8, 'BMX', 'headset', 'collected', 28, 'Marek', '2026-11-11'), (108, 3, 'tandem', 'new cables', 'booked', 60, NULL, '2026-12-29'),
(109, 10, 'Ribble road', 'bottom bracket', 'ready', 55, 'Marek', '2026-12-12');
CREATE TABLE sales (id INTEGER PRIMARY KEY, day TEXT, product_id INTEGER, qty INTEGER, total REAL);
INSERT INTO sales (day, product_id, qty, total) VALUES
('2026-11-07', 1, 4, 26), ('2026-11-14', 5, 2, 50), ('2026-11-21', 7, 1, 45), ('2026-11-28', 9, 2, 76), ('2026-12-05', 1, 6, 39),
('2026-12-05', 8, 2, 56), ('2026-12-12', 10, 3, 36), ('2026-12-19', 6, 2, 32), ('2026-12-19', 13, 1, 700);
