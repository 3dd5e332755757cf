PRAGMA foreign_keys = ON;
PRAGMA auto_vacuum = FULL;
CREATE TABLE shop(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, opened TEXT);
CREATE TABLE sale(
    id INTEGER PRIMARY KEY AUTOINCREMENT, shop REFERENCES shop ON DELETE CASCADE,
    price REAL CHECK (price >= 0), note TEXT, size INTEGER AS (length(note)) STORED);
CREATE TABLE total(shop INTEGER PRIMARY KEY, amount REAL) WITHOUT ROWID;
CREATE TRIGGER count_sale AFTER INSERT ON sale BEGIN
    INSERT INTO total VALUES (new.shop, new.price)
    ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;
END;

BEGIN;
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 40)
INSERT INTO shop SELECT i, printf('Shop %03x', i * 37), date('2001-01-31', i || ' months') FROM n;
WITH RECURSIVE n(i, r) AS (
    VALUES (1, 7) UNION ALL SELECT i + 1, (r * 1103515245 + 12345) % 2147483648 FROM n WHERE i < 8000)
INSERT INTO sale(shop, price, note)
SELECT 1 + r / 256 % 40, r % 9973 / 7.0, hex(r) || printf('%.*c', r % 997 * (i % 50 = 0) * 9, 'x') FROM n;
CREATE INDEX by_shop ON sale(shop, price DESC);
CREATE INDEX by_note ON sale(substr(note, 1, 6)) WHERE price > 100;
COMMIT;
ANALYZE;

SELECT name, opened, count(*), round(avg(price), 3), max(size), amount
FROM shop JOIN sale ON sale.shop = shop.id LEFT JOIN total ON total.shop = shop.id
GROUP BY name HAVING count(*) > 150 ORDER BY 4 DESC;
SELECT id, rank() OVER w, sum(price) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING), lag(id) OVER w
FROM sale WHERE shop IN (3, 5) WINDOW w AS (PARTITION BY shop ORDER BY price, id) LIMIT 60;
SELECT shop FROM sale WHERE note LIKE '3139%' INTERSECT SELECT shop FROM sale WHERE note GLOB '*3[0-2]x*'
EXCEPT SELECT id FROM shop WHERE EXISTS (SELECT 1 FROM total WHERE shop = id AND amount > 150000);
SELECT key, value, type FROM json_tree((
    SELECT json_group_object(name, json_array(id, strftime('%j %w', opened), julianday(opened)))
    FROM shop WHERE id < 6));
SELECT upper('straße'), quote(x'00ff'), 1e300 * 1e-7, -9223372036854775807 / 3, instr('phi web', 'web'),
    replace(trim('  a b  '), ' ', char(955)), cast('12.5e1x' AS NUMERIC), format('%,d %10.4g', 1 << 40, 2.0 / 3);

SAVEPOINT trial;
DELETE FROM shop WHERE id % 3 = 0;
SELECT count(*), total(price) FROM sale;
ROLLBACK TO trial;
RELEASE trial;
UPDATE sale SET note = lower(note) || id, price = price / 2 WHERE id % 7 = 0;
DELETE FROM sale WHERE id % 1000 = 1 RETURNING id, size;
ALTER TABLE sale RENAME COLUMN note TO remark;
ALTER TABLE shop ADD COLUMN closed DEFAULT 0;
VACUUM;
SELECT sql FROM sqlite_schema ORDER BY name;
SELECT count(DISTINCT remark), sum(size), total(price) FROM sale;
PRAGMA integrity_check;
