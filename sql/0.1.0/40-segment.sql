CREATE FUNCTION waltune.get_stat_segments()
RETURNS TABLE (
    ready integer,
    finished bigint,
    made_ahead bigint,
    made_in_commit bigint,
    made_elsewhere bigint,
    recycled bigint,
    removed bigint,
    failures bigint,
    stall_time double precision,
    ahead_time double precision,
    cache_drops bigint,
    cache_drop_time double precision,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_segments'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 1;

CREATE VIEW waltune.stat_segments AS SELECT * FROM waltune.get_stat_segments();

REVOKE ALL ON FUNCTION waltune.get_stat_segments() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_segments() TO pg_monitor;
GRANT SELECT ON waltune.stat_segments TO pg_monitor;

CREATE FUNCTION waltune.probe_storage(seconds double precision DEFAULT 8)
RETURNS TABLE (
    location text,
    file_system text,
    copy_on_write boolean,
    test text,
    sync_method text,
    bytes integer,
    trials integer,
    median_time double precision,
    p25_time double precision,
    p75_time double precision)
AS 'MODULE_PATHNAME', 'waltune_probe_storage'
LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 12;

REVOKE ALL ON FUNCTION waltune.probe_storage(double precision) FROM PUBLIC;
