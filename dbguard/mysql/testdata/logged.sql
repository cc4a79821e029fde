-- Tables of every type that the binary log is followed for. The test fills them after the blank line.
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE whole (a tinyint, b tinyint unsigned, c smallint, d smallint unsigned, e mediumint, f mediumint unsigned, g int, h int(9) zerofill,
  i bigint, j bigint unsigned, y year, one bit(1), nine bit(9), wide bit(64), twice bigint AS (a * 2) VIRTUAL, thrice bigint AS (a * 3) STORED, unseen int DEFAULT 7 INVISIBLE);
CREATE TABLE fractions (a decimal(65,30), b decimal(9,0), c decimal(9,9), d decimal(18,9), e decimal(6,2) zerofill, f decimal(11,1), x float, y double, z float(7,3));
CREATE TABLE times (d date, a datetime, b datetime(1), c datetime(4), e datetime(6), t time, u time(1), v time(2), w time(3), x time(6), r timestamp NULL, s timestamp(3) NULL, q timestamp(6) NULL);
CREATE TABLE texts (a char(4), b char(100), c varchar(9), d varchar(300), e tinytext, f longtext, old varchar(200) CHARACTER SET latin1, three char(3) CHARACTER SET utf8mb3,
  seven varchar(9) CHARACTER SET ascii, padded binary(4), raw varbinary(9), big mediumblob, spot geometry);
CREATE TABLE choices (a enum('2','1','it''s','é','a\\b','x,y','l\nm'), blank enum('','a'), old enum('é','b') CHARACTER SET latin1,
  tags set('a','b','c','d','e','f','g','h','i'), gaps set('','a'));
CREATE TABLE documents (doc json);
CREATE TABLE sliced (n int PRIMARY KEY) PARTITION BY HASH (n) PARTITIONS 2;
/*M! CREATE TABLE hidden (u uuid, long_key text, UNIQUE (long_key)) */;
/*!80013 CREATE TABLE hidden (s varchar(9), KEY ((LOWER(s)))) */;
ALTER TABLE hidden ADD later int DEFAULT 5;

SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30';
INSERT INTO whole (a, b, c, d, e, f, g, h, i, j, y, one, nine, wide) VALUES
  (-128, 255, -32768, 65535, -8388608, 16777215, -2147483648, 4294967295, -9223372036854775808, 18446744073709551615, 2155, 1, 511, x'ffffffffffffffff'),
  (127, 0, -1, 0, -1, 0, -1, 42, 9223372036854775807, 0, 0, 0, 256, 139), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1901, NULL, NULL, NULL);
INSERT INTO fractions VALUES
  (-99999999999999999999999999999999999.000000000000000000000000000001, 999999999, -0.000000001, 100000000.000000001, 1.5, -1000000000.5, 3.4028234e38, 1.7976931348623157e308, 1234.567),
  (0, 0, 0, -0.5, 0, -0.01, 1.2345678, -0e0, 0.001), (1000000000.000000001, -1, 0.999999999, 0, 9999.99, 7, 7.038531e-26, 5e-324, -1.5);
INSERT INTO times VALUES
  ('0000-00-00', 0, 0, 0, 0, '-838:59:59', '-00:00:00.1', '-00:00:01.01', '-100:00:00.001', '-00:00:00.000001', 0, 0, 0),
  ('2020-02-30', '9999-12-31 23:59:59', '2020-00-01 00:00:00.9', '0001-01-01 01:02:03.0405', '9999-12-31 23:59:59.999999', '838:59:59', 0, 0, '24:00:00.5', '-01:02:03',
    '1970-01-01 05:30:01', '2038-01-19 03:14:07.123', '2021-10-31 01:30:00.000001'),
  ('0001-00-31', '2000-01-01', '2000-01-01', '2000-01-01', '0000-00-00 00:00:00.5', 0, '09:00:00.9', '-00:00:02', '00:00:00.001', '100:00:00.1', NULL, '2000-01-01', NULL);
INSERT INTO texts VALUES
  ('a ', REPEAT('😀', 100), 'b  ', CONCAT('tab\t\r\n\0 \\N ', REPEAT('é', 280)), '', REPEAT('long', 20000), _latin1 x'e981ff808d8f909d9e', 'é ', 'x', x'01', x'0000', x'8b00090a0d5c4e', POINT(1.5, -2)),
  ('', ' a\t', '', '\\N', ' ', '', '', '', x'41e9', x'2020', '', '', ST_GeomFromText('POLYGON((0 0,1 0,1 1,0 0))', 4326)),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', NULL, NULL, NULL);
INSERT INTO choices VALUES ('1', '', 'é', 'a,c,i', 1), ('no such', 'no such', 'b', '', 0), (3, 'a', NULL, 511, 3), (4, NULL, NULL, NULL, NULL), (5, 1, 1, 1, 2), (6, 1, 1, 1, 2), (7, 1, 1, 1, 2);
INSERT INTO documents VALUES ('null'), ('"text"'), ('-1'), ('{}'), ('[[], {"": {"b": true, "aa": false}}]'), (NULL),
  ('[32767, -32768, 65535, 70000, -70000, 4294967295, -9223372036854775808, 18446744073709551615]'),
  ('[1.0, -0.0, 2.5, 1e14, 1e15, 1234567890123456.7, 1e16, 1.5e-5, 1e-15, 1e-16, 1.2345678901234567e-14, 6.02214076e23, 1.7976931348623157e308, 5e-324, 123456789012345678901]'),
  ('{"é\\n": "😀 \\" \\\\ / \\b\\f\\r\\t \\u0000 \\u001f \\u007f \\u2028"}'),
  (JSON_OBJECT('long', REPEAT('x', 70000), 'list', JSON_ARRAY(REPEAT('y', 70000), 70000, -1, CAST(70000 AS UNSIGNED), NULL, 1e0))),
  (JSON_ARRAY(1.50, -0.001, 12345678901234567890.123456789, DATE '2020-01-02', TIME '-100:02:03.5', TIMESTAMP '2020-01-02 03:04:05'));
/*!80013 INSERT INTO documents VALUES (JSON_ARRAY(x'00ff', CAST(REPEAT('z', 57) AS BINARY), CAST(REPEAT('z', 200) AS BINARY), b'101')) */;
/*!80013 INSERT INTO documents SELECT JSON_ARRAY(s, d, e) FROM times */;
/*!80013 INSERT INTO documents SELECT JSON_ARRAY(padded, raw, big) FROM texts */;
/*!80013 UPDATE documents SET doc = JSON_SET(doc, '$.long', 'shorter') WHERE doc->'$.long' IS NOT NULL */;
INSERT INTO sliced VALUES (1), (2);
UPDATE sliced SET n = n + 11;
/*M! INSERT INTO hidden (u, long_key) VALUES ('123e4567-e89b-12d3-a456-426655440000', 'k'), ('00000000-0000-0000-0000-000000000000', 'l'),
  ('018f3c5e-7b2a-7c3d-9e4f-0123456789ab', NULL), ('f47ac10b-58cc-4372-0567-0e02b2c32020', NULL) */;
/*!80013 INSERT INTO hidden (s) VALUES ('Abc') */;
UPDATE hidden SET later = 6;
