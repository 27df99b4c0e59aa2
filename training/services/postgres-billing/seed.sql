CREATE TYPE invoice_status AS ENUM ('draft', 'open', 'paid', 'void', 'written_off');
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, country text, email text, terms_days int DEFAULT 30, credit_limit numeric, on_hold boolean DEFAULT false);
INSERT INTO customers (name, country, email, terms_days, credit_limit, on_hold) VALUES
('Harlow Logistics Ltd', 'GB', 'ap@harlowlogistics.example', 30, 20000, false),
('Harlow Dental Group', 'GB', 'accounts@harlowdental.example', 14, 5000, false),
('Brandt Maschinenbau', 'DE', 'rechnung@brandt.example', 30, 40000, false),
('Atelier Roux', 'FR', 'compta@roux.example', 30, 8000, false),
('Bodegas Serrano', 'ES', 'pagos@serrano.example', 60, 12000, false),
('Kitano Foods', 'JP', 'keiri@kitano.example', 30, 15000, false),
('Pinecrest Schools', 'US', NULL, 45, 10000, false),
('Ostrava Glass', 'CZ', 'finance@ostravaglass.example', 30, 6000, true),
('Nimbus Travel', 'IE', 'pay@nimbus.example', 30, 9000, false),
('Fjord Analytics', 'NO', 'invoice@fjord.example', 30, 7000, false),
('Test Customer A', 'DE', NULL, 30, 0, false);
CREATE TABLE plans (code text PRIMARY KEY, name text, seat_price_eur numeric);
INSERT INTO plans VALUES ('starter', 'Starter', 12), ('team', 'Team', 25), ('team_2023', 'Team (legacy)', 19), ('ent', 'Enterprise', 48);
CREATE TABLE subscriptions (id serial PRIMARY KEY, customer_id int REFERENCES customers, plan_code text REFERENCES plans, seats int, cancelled_on date);
INSERT INTO subscriptions (customer_id, plan_code, seats, cancelled_on) VALUES
(1, 'ent', 80, NULL), (2, 'starter', 15, NULL), (3, 'ent', 140, NULL), (4, 'team', 22, NULL), (5, 'team_2023', 40, NULL),
(6, 'team', 65, NULL), (7, 'team_2023', 55, NULL), (8, 'team', 30, '2026-08-31'), (9, 'team', 18, NULL), (10, 'starter', 25, NULL);
CREATE TABLE invoices (number text PRIMARY KEY, customer_id int REFERENCES customers, issued date, due date, amount_eur numeric(10, 2), status invoice_status, po_ref text);
INSERT INTO invoices VALUES
('INV-2001', 1, '2026-07-01', '2026-07-31', 11520, 'paid', 'HL-771'), ('INV-2002', 3, '2026-07-01', '2026-07-31', 20160, 'paid', '45001877'),
('INV-2003', 8, '2026-06-01', '2026-07-01', 2250, 'open', NULL), ('INV-2004', 5, '2026-07-15', '2026-09-13', 2280, 'paid', NULL),
('INV-2005', 6, '2026-08-01', '2026-08-31', 4875, 'paid', 'KF-0812'), ('INV-2006', 7, '2026-08-15', '2026-09-29', 3135, 'open', NULL),
('INV-2007', 2, '2026-09-01', '2026-09-15', 540, 'void', NULL), ('INV-2008', 4, '2026-09-01', '2026-10-01', 1650, 'open', NULL),
('INV-2009', 1, '2026-10-01', '2026-10-31', 11520, 'open', 'HL-802'), ('INV-2010', 3, '2026-10-01', '2026-10-31', 20160, 'open', NULL),
('INV-2011', 9, '2026-10-05', '2026-11-04', 1350, 'open', NULL), ('INV-2012', 9, '2026-11-05', '2026-12-05', 450, 'open', NULL),
('INV-2013', 10, '2026-11-10', '2026-12-10', 900, 'open', NULL), ('INV-2014', 6, '2026-12-01', '2026-12-31', 4875, 'draft', NULL),
('INV-2015', 2, '2026-12-01', '2026-12-15', 540, 'draft', NULL), ('INV-2016', 2, '2026-12-01', '2026-12-15', 540, 'draft', NULL),
('INV-2017', 5, '2026-10-15', '2026-12-14', 2280, 'open', NULL);
CREATE TABLE payments (id serial PRIMARY KEY, invoice_number text, received date, amount_eur numeric(10, 2), method text);
INSERT INTO payments (invoice_number, received, amount_eur, method) VALUES
('INV-2001', '2026-07-28', 11520, 'transfer'), ('INV-2002', '2026-08-12', 20160, 'transfer'), ('INV-2004', '2026-09-20', 2280, 'card'),
('INV-2005', '2026-08-30', 4875, 'transfer'), ('INV-2005', '2026-08-30', 4875, 'transfer'), ('INV-2009', '2026-11-06', 6000, 'transfer');
CREATE INDEX payments_method_idx ON payments (method);
CREATE INDEX invoices_due_idx ON invoices (due);
CREATE TABLE fx_rates (day date, currency text, eur numeric, PRIMARY KEY (day, currency));
INSERT INTO fx_rates VALUES ('2026-10-31', 'GBP', 1.16), ('2026-10-31', 'USD', 9.2), ('2026-10-31', 'JPY', 0.0061);
CREATE TABLE audit_log (at timestamp DEFAULT now(), who text, what text);
INSERT INTO audit_log VALUES ('2026-09-03 10:12', 'mreyes', 'voided INV-2007: wrong address'), ('2026-09-10 16:40', 'tokafor', 'put Ostrava Glass on hold');
CREATE FUNCTION log_price() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit_log (who, what) VALUES (user, 'repriced ' || NEW.code); RETURN NEW; END $$;
CREATE TRIGGER plans_audit AFTER UPDATE ON plans FOR EACH ROW EXECUTE FUNCTION log_price();
CREATE TABLE tmp_recon_2025 (ref text, diff numeric);
CREATE TABLE tmp_recon_2026 AS SELECT 'INV-2005' AS ref, 4875 AS diff;
COMMENT ON COLUMN invoices.amount_eur IS 'Net of VAT';
CREATE ROLE auditor_ext LOGIN;
CREATE ROLE intern_sam LOGIN;
CREATE ROLE bi_reader LOGIN;
GRANT SELECT ON invoices TO auditor_ext;
GRANT SELECT, UPDATE, DELETE ON payments TO intern_sam;
