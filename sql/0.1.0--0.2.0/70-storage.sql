
CREATE FUNCTION waltune.get_stat_storage()
RETURNS TABLE (tables_left_alone bigint, tables_remade bigint, tables_remade_later bigint,
               sequences_left_alone bigint, sequences_remade bigint, sequences_remade_later bigint,
               cloned_by_wal_log bigint, cloned_by_file_copy bigint, cloned_directly bigint,
               dropped_after_checkpoint bigint, dropped_directly bigint, checkpoints_avoided bigint,
               stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_storage'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE VIEW waltune.stat_storage AS SELECT * FROM waltune.get_stat_storage();

REVOKE ALL ON FUNCTION waltune.get_stat_storage() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_storage() TO pg_monitor;
GRANT SELECT ON waltune.stat_storage TO pg_monitor;
