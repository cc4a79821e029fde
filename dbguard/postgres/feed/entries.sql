-- A transaction that waited for another spooled its next change after that one's last, so this is an order in which they could have run.
SELECT xid::text::bigint, at, kind, coalesce(relation, 0), coalesce(file, 0), coalesce(layout, ''),
	coalesce(statement, ''), coalesce(login, ''), coalesce(application, ''),
	CASE WHEN NOT $2 THEN removed END, CASE WHEN NOT $2 THEN added END
FROM (
	SELECT *, max(lsn) OVER txn AS last_lsn, max(at) OVER txn AS last_at,
		-- The pieces of one UPDATE are one step.
		count(*) FILTER (WHERE coalesce(place, 0) = 0) OVER (txn ORDER BY cmin::text::bigint, at ROWS UNBOUNDED PRECEDING) AS step
	FROM _uhoh.spool WHERE epoch = $1 AND kind <> 'marker'
		AND (NOT $2 OR xid IN (SELECT xid FROM _uhoh.spool WHERE layout IS NOT NULL))
	WINDOW txn AS (PARTITION BY xid)
) ordered
WHERE NOT $2 OR layout IS NOT NULL
ORDER BY last_lsn, last_at, xid, step, place
