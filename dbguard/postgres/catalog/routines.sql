SELECT address, lower(word) AS kind, nspname AS schema, signature AS name, pg_get_userbyid(proowner) AS owner,
	-- Without their modes, the types may also fit a procedure that has some of them as OUT.
	format('%s %I.%I(%s)', word, nspname, proname, CASE prokind WHEN 'p' THEN pg_get_function_identity_arguments(oid) ELSE oidvectortypes(proargtypes) END) AS target,
	pg_get_functiondef(oid) AS definition,
	format('%s (%s) %s', prokind, pg_get_function_arguments(oid), pg_get_function_result(oid)) AS shape
FROM proc, LATERAL (SELECT CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END) w (word)
WHERE prokind <> 'a';

SELECT address, 'aggregate' AS kind, nspname AS schema, signature AS name, pg_get_userbyid(proowner) AS owner,
	format('AGGREGATE %I.%I(%s)', nspname, proname, coalesce(nullif(pg_get_function_identity_arguments(p.oid), ''), '*')) AS target,
	format('FUNCTION %I.%I(%s)', nspname, proname, oidvectortypes(proargtypes)) AS grant_target,
	format('CREATE AGGREGATE %I.%I(%s) (%s)', nspname, proname, coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
		'SFUNC = ' || aggtransfn, 'STYPE = ' || format_type(aggtranstype, NULL), 'SSPACE = ' || nullif(aggtransspace, 0),
		'INITCOND = ' || quote_literal(agginitval),
		'FINALFUNC = ' || nullif(aggfinalfn::text, '-'), CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
		'FINALFUNC_MODIFY = ' || (modes ->> aggfinalmodify::text),
		'COMBINEFUNC = ' || nullif(aggcombinefn::text, '-'),
		'SERIALFUNC = ' || nullif(aggserialfn::text, '-'), 'DESERIALFUNC = ' || nullif(aggdeserialfn::text, '-'),
		'MSFUNC = ' || nullif(aggmtransfn::text, '-'), 'MINVFUNC = ' || nullif(aggminvtransfn::text, '-'),
		'MSTYPE = ' || format_type(nullif(aggmtranstype, 0), NULL), 'MSSPACE = ' || nullif(aggmtransspace, 0),
		'MINITCOND = ' || quote_literal(aggminitval),
		'MFINALFUNC = ' || nullif(aggmfinalfn::text, '-'), CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
		'MFINALFUNC_MODIFY = ' || (modes ->> aggmfinalmodify::text),
		(SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = aggsortop),
		CASE proparallel WHEN 's' THEN 'PARALLEL = SAFE' WHEN 'r' THEN 'PARALLEL = RESTRICTED' END,
		CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END)) AS definition
FROM proc p JOIN pg_aggregate ON aggfnoid = p.oid,
	(SELECT '{"r": "READ_ONLY", "s": "SHAREABLE", "w": "READ_WRITE"}'::jsonb) m (modes);
