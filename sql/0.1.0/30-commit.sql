CREATE FUNCTION waltune.get_stat_insert_locks()
RETURNS TABLE (
    lock integer,
    acquisitions bigint,
    sleeps bigint,
    sleep_time double precision,
    finish_waits bigint,
    finish_wait_time double precision,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_insert_locks'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 8;

CREATE VIEW waltune.stat_insert_locks AS SELECT * FROM waltune.get_stat_insert_locks();

CREATE FUNCTION waltune.get_stat_flush()
RETURNS TABLE (
    requests bigint,
    commits bigint,
    flushes bigint,
    sleeps bigint,
    flush_time double precision,
    wait_time double precision,
    gathers bigint,
    gather_timeouts bigint,
    gather_time double precision,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_flush'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 1;

CREATE VIEW waltune.stat_flush AS SELECT * FROM waltune.get_stat_flush();

CREATE FUNCTION waltune.get_stat_flush_histogram()
RETURNS TABLE (
    measure text,
    low double precision,
    high double precision,
    count bigint,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_flush_histogram'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 30;

CREATE VIEW waltune.stat_flush_histogram AS SELECT * FROM waltune.get_stat_flush_histogram();

REVOKE ALL ON FUNCTION waltune.get_stat_insert_locks(), waltune.get_stat_flush(),
    waltune.get_stat_flush_histogram() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_insert_locks(), waltune.get_stat_flush(),
    waltune.get_stat_flush_histogram() TO pg_monitor;
GRANT SELECT ON waltune.stat_insert_locks, waltune.stat_flush, waltune.stat_flush_histogram
    TO pg_monitor;
