
CREATE FUNCTION waltune.get_stat_early_release()
RETURNS TABLE (released bigint, dependents bigint, waits bigint, wait_time double precision,
               row_waits bigint, kept_asynchronous bigint, kept_drops_files bigint,
               kept_invalidates bigint, kept_forced_sync bigint, kept_prepared bigint,
               kept_origin bigint, kept_subtransactions bigint, kept_lock_table_full bigint,
               kept_free_flush bigint, stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_early_release'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE VIEW waltune.stat_early_release AS SELECT * FROM waltune.get_stat_early_release();

REVOKE ALL ON FUNCTION waltune.get_stat_early_release() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_early_release() TO pg_monitor;
GRANT SELECT ON waltune.stat_early_release TO pg_monitor;
