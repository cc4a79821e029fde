-- Every form of value, name and table that a copy must keep exactly.
PRAGMA user_version = 7;
PRAGMA application_id = -12345;

CREATE TABLE anything (v);
INSERT INTO anything VALUES (NULL), (1), (1), (1.0), ('1'), (x'31'), (''), (x''), (0), (0.0), (-0.0), (9e999), (-9e999),
  (9223372036854775807), (-9223372036854775808), (-129), (8388608), (140737488355328), (0.1 + 0.2), (0.99), (-1234.5678),
  (ieee754(1, -1074)), (1.7976931348623157e308), (1e15), (1e22), (123456789012345678.0),
  ('\N'), ('\D'), ('\b'), ('it''s'), ('a' || char(9, 13, 10, 92) || 'b'), ('a' || char(0) || 'b'), ('🙂 ß'), (char(65279) || 'mark'),
  (CAST(x'ff8b00d8' AS TEXT)), (CAST(x'd8000061' AS TEXT)), (CAST(x'ffff' AS TEXT)), (x'8b00095c0a0d'),
  (randomblob(70000)), (hex(randomblob(9000)));
DELETE FROM anything WHERE rowid = 1;
INSERT INTO anything VALUES (NULL);

CREATE TABLE "odd ""name"" 🙂 %s" ( -- a comment, with (parentheses
  [select] INTEGER PRIMARY KEY AUTOINCREMENT /* and, another */ ,
  `Mixed Case` VARCHAR ( 10, 2 ) COLLATE NOCASE CONSTRAINT needed NOT NULL ON CONFLICT IGNORE DEFAULT 'a,b)',
  'quoted' DATETIME DEFAULT CURRENT_TIMESTAMP,
  price REAL CHECK (price IS NOT NULL OR "Mixed Case" <> "Some String"),
  doubled AS (price * 2),
  tripled REAL GENERATED ALWAYS AS (price * 3) STORED,
  last TEXT,
  UNIQUE (last) ON CONFLICT REPLACE CONSTRAINT positive CHECK (price >= 0)
);
INSERT INTO "odd ""name"" 🙂 %s" VALUES (1, 'One', '2020-01-02 03:04:05.000', 2, 'x'), (5, 'Two', 17, 2.5, 'y'), (9, 'Gone', 0, 0, 'z');
DELETE FROM "odd ""name"" 🙂 %s" WHERE [select] = 9;
CREATE TABLE never_used (id INTEGER, PRIMARY KEY (id AUTOINCREMENT));

CREATE TABLE grown (id INTEGER PRIMARY KEY, dropped TEXT);
INSERT INTO grown VALUES (-3, 'a'), (2, 'b');
ALTER TABLE grown ADD COLUMN a REAL DEFAULT 3;
ALTER TABLE grown ADD COLUMN b TEXT NOT NULL DEFAULT 1.50;
ALTER TABLE grown DROP COLUMN dropped;
ALTER TABLE grown ADD COLUMN c INTEGER DEFAULT '12';
ALTER TABLE grown ADD COLUMN d DEFAULT x'00ff';
ALTER TABLE grown ADD COLUMN e DEFAULT -2.5;
ALTER TABLE grown ADD COLUMN f TEXT DEFAULT bare;
ALTER TABLE grown ADD COLUMN g;
INSERT INTO grown (id, b) VALUES (7, 'new');

CREATE TABLE clustered (payload, twice AS (b * 2), b REAL, a TEXT COLLATE NOCASE, PRIMARY KEY (a DESC, b), UNIQUE (payload)) WITHOUT ROWID;
INSERT INTO clustered SELECT printf('%d%.*c', value, value % 1500, 'x'), value % 7, 'key ' || value FROM generate_series(1, 1500);
CREATE TABLE typed (id TEXT PRIMARY KEY, n INT, r REAL, v ANY) STRICT;
INSERT INTO typed VALUES ('b', 1, 1, '007'), ('a', 2, 2.5, 1.0);
CREATE TABLE descending (id INTEGER PRIMARY KEY DESC, rowid TEXT);
INSERT INTO descending VALUES (40, 'x'), (NULL, 'y'), (NULL, 'y');
CREATE TABLE hidden (rowid, _rowid_, oid PRIMARY KEY);
INSERT INTO hidden VALUES (1, 2, 3);
CREATE TABLE selected AS SELECT id, n + 1 FROM typed;

CREATE TABLE hen (id INTEGER PRIMARY KEY, egg REFERENCES egg ON DELETE SET NULL NOT DEFERRABLE NOT NULL, mother REFERENCES hen (id));
CREATE UNIQUE INDEX hen_egg ON hen (egg);
CREATE TABLE egg (id INTEGER PRIMARY KEY, hen, lost REFERENCES nowhere, FOREIGN KEY (hen) REFERENCES HEN (ID) ON DELETE CASCADE);
INSERT INTO hen VALUES (1, 1, 1);
INSERT INTO egg VALUES (1, 1, 4);
CREATE INDEX partial ON egg (abs(hen) DESC) WHERE hen > 0 -- a final comment
;
CREATE VIEW farm AS SELECT hen.id FROM hen, egg /* and another */;
CREATE VIEW dangling AS SELECT app_function(x) FROM nowhere;
CREATE TRIGGER through_view INSTEAD OF INSERT ON farm BEGIN SELECT 1; END;
CREATE TRIGGER forbid BEFORE INSERT ON EGG BEGIN SELECT RAISE(ABORT, 'fired;'); END;
ANALYZE;

CREATE VIRTUAL TABLE five USING fts5 (title, body, tokenize = 'porter unicode61');
INSERT INTO five VALUES ('first', 'running dogs'), ('second', 'sleeping cats');
CREATE VIRTUAL TABLE words USING fts5vocab (five, 'row');
CREATE VIRTUAL TABLE four USING fts4 (body);
INSERT INTO four VALUES ('old dogs'), ('new tricks');
CREATE VIRTUAL TABLE bare USING fts5 (body, content = '');
INSERT INTO bare (rowid, body) VALUES (3, 'no content');
CREATE VIRTUAL TABLE boxes USING rtree (id, x0, x1, +label);
INSERT INTO boxes SELECT value, value / 3.0, value + 0.1, 'box ' || value FROM generate_series(1, 120);
CREATE VIRTUAL TABLE archive USING zipfile ('absent.zip');
