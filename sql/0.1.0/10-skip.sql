
CREATE FUNCTION waltune.get_stat_skip()
RETURNS TABLE (
    commits bigint,
    exploring_commits bigint,
    wal_files bigint,
    wal_pages bigint,
    wal_time double precision,
    fsync_files bigint,
    fsync_pages bigint,
    fsync_time double precision,
    truncated_files bigint,
    sync_scans bigint,
    sync_scans_avoided bigint,
    drop_scans bigint,
    drop_scans_avoided bigint,
    stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_skip'
LANGUAGE C VOLATILE PARALLEL SAFE ROWS 1;

CREATE VIEW waltune.stat_skip AS SELECT * FROM waltune.get_stat_skip();

CREATE FUNCTION waltune.skip_costs()
RETURNS TABLE (
    tablespace text,
    shared boolean,
    wal_samples bigint,
    wal_fixed_time double precision,
    wal_fork_time double precision,
    wal_page_time double precision,
    wal_later_page_time double precision,
    fsync_samples bigint,
    fsync_fixed_time double precision,
    fsync_fork_time double precision,
    fsync_page_time double precision,
    crossing_pages bigint,
    crossing_bytes bigint)
AS 'MODULE_PATHNAME', 'waltune_skip_costs'
LANGUAGE C VOLATILE PARALLEL SAFE ROWS 2;

REVOKE ALL ON FUNCTION waltune.get_stat_skip(), waltune.skip_costs() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_skip(), waltune.skip_costs() TO pg_monitor;
GRANT SELECT ON waltune.stat_skip TO pg_monitor;
