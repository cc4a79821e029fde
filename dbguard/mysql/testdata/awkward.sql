-- Every awkward type and name, for both servers.
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';
CREATE TABLE numbers (
  id int AUTO_INCREMENT PRIMARY KEY, flag tinyint(1), big bigint unsigned, padded int(6) zerofill, money decimal(65,30),
  filled decimal(6,2) zerofill, f float, d double, rounded float(7,3), bits bit(64), one bit(1) DEFAULT b'1', y year,
  twice bigint AS (flag * 2) VIRTUAL, thrice bigint AS (flag * 3) STORED, hidden int DEFAULT 7 INVISIBLE
) AUTO_INCREMENT = 90 COMMENT 'AUTO_INCREMENT=5, it''s (odd)';
INSERT INTO numbers (id, flag, big, padded, money, filled, f, d, rounded, bits, one, y, hidden) VALUES
  (0, 2, 18446744073709551615, 42, -99999999999999999999999999999999999.000000000000000000000000000001, 1.5, 3.4028234e38, 1.7976931348623157e308, 1234.567, x'ffffffffffffffff', 0, 0, 1),
  (1, -1, 0, 0, 0, 0, 1.2345678, -0e0, 0.001, 0, 1, 2155, NULL),
  (2, NULL, NULL, NULL, NULL, NULL, 7.038531e-26, 5e-324, NULL, NULL, NULL, NULL, 3),
  (3, 1, 1, 1, 1, 1, 16777217, 0.1e0 + 0.2e0, -1.5, 139, 1, 1901, 4);

CREATE TABLE times (
  d date, dt datetime(6), t time(2), born timestamp(3) NULL,
  touched timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, never date NOT NULL DEFAULT '0000-00-00'
);
INSERT INTO times VALUES
  ('0000-00-00', '0000-00-00 00:00:00', '-838:59:59', '0000-00-00 00:00:00', '2001-02-03 04:05:06', '0000-00-00'),
  ('2020-02-30', '9999-12-31 23:59:59.999999', '00:00:00.01', '2038-01-19 03:14:07.123', '1970-01-01 00:00:01', '2020-00-01'),
  (NULL, NULL, '-00:00:00.50', NULL, '2021-10-31 01:30:00', '1000-01-01');

CREATE TABLE texts (
  plain varchar(40) DEFAULT 'a''b\\c, (d)' COMMENT 'NOT NULL', fixed char(4), old varchar(9) CHARACTER SET latin1, exact text COLLATE utf8mb4_bin,
  japanese varchar(9) CHARACTER SET cp932, wide varchar(9) CHARACTER SET utf16, seven varchar(9) CHARACTER SET ascii,
  mood enum('2','1','it''s','é'), blank enum('','a'), tags set('a','b','c'), gaps set('','a'), doc json,
  raw blob, padded binary(4) DEFAULT x'8b00275c', FULLTEXT KEY words (plain)
);
INSERT INTO texts VALUES
  ('tab\there\r\nnul\0 \\N \Z 😀 ', 'a', _latin1 x'e981ff', '', _cp932 x'8790', '😀', 'x', '1', '', 'a,c', 1, '{"a": [1, 2.5, "😀", null]}', x'8b00090a0d5c4e', x'01'),
  ('\\N', '', 'é', 'A', _cp932 x'81e0', '', '', 'no such', 'no such', '', 0, 'null', '', DEFAULT),
  ('\\N', '', 'é', 'A', _cp932 x'81e0', '', '', 'no such', 'no such', '', 0, 'null', '', DEFAULT),
  ('\\n', '', 'É', 'A', _cp932 x'81e0', '', '', 'é', 'a', '', 3, '"text"', x'ff6c6174696e313a41', NULL),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE places (id binary(2) PRIMARY KEY, spot point NOT NULL, area geometry, SPATIAL KEY (spot));
INSERT INTO places VALUES (x'8b', POINT(1.5, -2), ST_GeomFromText('POLYGON((0 0,1 0,1 1,0 0))', 4326));

CREATE TABLE `Order ``by`` 'é" x` (
  `select` varchar(9), `a.b c` int, `Né?` int, boss int, PRIMARY KEY (`select`, `a.b c`), UNIQUE KEY `u,1` (`Né?`), KEY z (boss DESC), KEY a (`select`(2)),
  CONSTRAINT `self ref` FOREIGN KEY (boss) REFERENCES `Order ``by`` 'é" x` (`Né?`) ON DELETE SET NULL, CHECK (`a.b c` <> 13 AND `select` <> 'x)')
) DEFAULT CHARSET utf8mb4 COLLATE utf8mb4_unicode_ci;
INSERT INTO `Order ``by`` 'é" x` VALUES ('k', 1, 1, NULL), ('k', 2, 2, 1);
UPDATE `Order ``by`` 'é" x` SET boss = 2 WHERE `Né?` = 1;

CREATE TABLE sliced (n int PRIMARY KEY) PARTITION BY RANGE (n) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
INSERT INTO sliced VALUES (1), (20);
CREATE TABLE legacy (n int AUTO_INCREMENT PRIMARY KEY, s varchar(5)) ENGINE = MyISAM DEFAULT CHARSET latin1;
INSERT INTO legacy (s) VALUES ('é'), ('b');

/*M! CREATE SEQUENCE tickets START WITH 5 INCREMENT BY 2 NOCACHE */;
/*M! CREATE TABLE maria (n int DEFAULT NEXTVAL(tickets), u uuid, ip inet6, packed text COMPRESSED, long_key text, UNIQUE (long_key)) */;
/*M! INSERT INTO maria (u, ip, packed, long_key) VALUES ('123e4567-e89b-12d3-a456-426655440000', '::1', REPEAT('z', 500), 'k') */;
/*!80013 CREATE TABLE computed (s varchar(9) DEFAULT (CONCAT('a', 'b')), KEY ((LOWER(s))), KEY unseen (s) INVISIBLE) */;

SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT', time_zone = '+05:30';
DELIMITER //
CREATE FUNCTION slash(s varchar(9)) RETURNS varchar(20) DETERMINISTIC RETURN s || '\$$'//
create trigger zeta before insert on "legacy" for each row set NEW.s = NEW.s || 'z'//
CREATE DEFINER = nobody@nowhere TRIGGER alpha BEFORE INSERT ON legacy FOR EACH ROW BEGIN /* ; */ SET NEW.s = NEW.s || 'a'; END//
CREATE TRIGGER first BEFORE INSERT ON legacy FOR EACH ROW PRECEDES zeta SET NEW.s = 'f'//
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2035-01-01 03:00:00' DISABLE COMMENT 'é' DO DELETE FROM times//
SET NAMES latin1, sql_mode = ''//
CREATE PROCEDURE greet() BEGIN SELECT 'é'; END//
CREATE VIEW old_client AS SELECT 'é' AS accent//
SET NAMES utf8mb4//
DELIMITER ;
CREATE VIEW z_inner AS SELECT n, slash(s) AS s, 'é' AS accent FROM legacy;
CREATE SQL SECURITY INVOKER VIEW a_outer AS SELECT z_inner.n, EXTRACT(YEAR FROM d) AS y FROM z_inner JOIN times;
