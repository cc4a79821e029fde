CREATE TABLE "Select ""🦆"" table" (
	id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "from" bytea, "Bits" bit(5), varbits varbit, "ts 3" timestamp(3), tz timestamptz, t timetz, span interval,
	j json, jb jsonb, f4 real, f8 double precision, n numeric, m money, "🦆" text, c char(4), a int[], ta text[], g polygon, x xml, u uuid, net inet,
	r tstzrange, words tsvector, twice double precision GENERATED ALWAYS AS (f8 / 2) STORED
);
INSERT INTO "Select ""🦆"" table" VALUES
	(DEFAULT, '\x8b000a0d5c09', B'00101', B'', '2020-02-29 23:59:59.999', '1850-01-01 00:00 Europe/Amsterdam', '23:59:60+14', '-1 year 2 mons -3 days 04:05:06.789',
		'{"a": 1,  "a": "\u0000"}', '{"n": 1.500}', 'NaN', '-0', 'NaN', 12.34, E'\\N\t\n\r\\.\b', 'a', '[2:3][0:0]={{1},{NULL}}', '{"NULL",NULL,"a,b",""}',
		'((0,0),(1,0.1),(2,2))', 'text <b/>', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '::1/64', '(,infinity]', 'a:1A b'),
	(DEFAULT, '', NULL, NULL, 'infinity', '0044-03-15 12:00 BC', NULL, '0', 'null', 'null', 1.17549435e-38, 0.1::float8 + 0.2, 1.000, -0.01, '\.', '', '{}', '{}',
		NULL, '', NULL, NULL, 'empty', ''),
	(DEFAULT, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '-Infinity', 1.7976931348623157e308, 1e-400, NULL, '\D', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE keyless AS SELECT "from", j, f8, n, "🦆", g, x FROM "Select ""🦆"" table", generate_series(1, 2);
CREATE TABLE lonely (v text);
INSERT INTO lonely VALUES (''), ('\.'), (NULL), ('');
-- Settings that would each spoil some value if they were obeyed.
DO $$ DECLARE setting text; BEGIN
	FOREACH setting IN ARRAY ARRAY['extra_float_digits = -10', 'DateStyle = ''SQL, DMY''', 'IntervalStyle = sql_standard', 'TimeZone = ''Asia/Kathmandu''',
		'bytea_output = escape', 'statement_timeout = ''20s'''] LOOP
		EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting);
	END LOOP;
END $$;
