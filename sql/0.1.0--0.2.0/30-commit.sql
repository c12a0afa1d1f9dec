CREATE FUNCTION waltune.get_stat_lock_waits()
RETURNS TABLE (
    sleeps bigint,
    wakeups bigint,
    lock_polls bigint,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_lock_waits'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 1;

CREATE VIEW waltune.stat_lock_waits AS SELECT * FROM waltune.get_stat_lock_waits();

REVOKE ALL ON FUNCTION waltune.get_stat_lock_waits() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_lock_waits() TO pg_monitor;
GRANT SELECT ON waltune.stat_lock_waits TO pg_monitor;
