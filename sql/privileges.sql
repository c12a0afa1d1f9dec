-- Who may use what. A new object shows up here until its grants are decided.
CREATE ROLE regress_waltune_user;
CREATE ROLE regress_waltune_monitor IN ROLE pg_monitor;

SELECT relname,
       has_table_privilege('regress_waltune_user', oid, 'SELECT') AS anyone,
       has_table_privilege('regress_waltune_monitor', oid, 'SELECT') AS monitor
FROM pg_class WHERE relnamespace = 'waltune'::regnamespace ORDER BY relname;

SELECT proname,
       has_function_privilege('regress_waltune_user', oid, 'EXECUTE') AS anyone,
       has_function_privilege('regress_waltune_monitor', oid, 'EXECUTE') AS monitor
FROM pg_proc WHERE pronamespace = 'waltune'::regnamespace ORDER BY proname;

-- No function may depend on the caller's search_path.
SELECT proname FROM pg_proc JOIN pg_language ON pg_language.oid = prolang
WHERE pronamespace = 'waltune'::regnamespace AND lanname <> 'c' AND prosqlbody IS NULL
  AND coalesce(array_to_string(proconfig, ','), '') NOT LIKE '%search_path=%';

SET ROLE regress_waltune_user;
SELECT count(*) FROM waltune.status;
SELECT waltune.reset_stats();
SET waltune.sequence_logging = prelog;
SET waltune.sequence_prelog = 32;
SET waltune.track_timing = off;
SET waltune.adaptive_skip = off;
SET waltune.fast_sync = off;

SET ROLE regress_waltune_monitor;
SELECT count(*) > 0 AS readable FROM waltune.status;
SELECT waltune.reset_stats();

RESET ROLE;
DROP ROLE regress_waltune_user, regress_waltune_monitor;
