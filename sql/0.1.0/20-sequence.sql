
CREATE FUNCTION waltune.get_stat_sequence()
RETURNS TABLE (fetches bigint, records bigint, early_records bigint, commits_waited bigint,
               wait_time double precision, stats_reset timestamptz)
AS 'MODULE_PATHNAME', 'waltune_stat_sequence'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE VIEW waltune.stat_sequence AS SELECT * FROM waltune.get_stat_sequence();

REVOKE ALL ON FUNCTION waltune.get_stat_sequence() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_stat_sequence() TO pg_monitor;
GRANT SELECT ON waltune.stat_sequence TO pg_monitor;

-- Anyone may call these three. The first checks privileges as nextval does, the others as
-- ALTER TABLE does.
CREATE FUNCTION waltune.nextval(regclass)
RETURNS bigint
AS 'MODULE_PATHNAME', 'waltune_nextval'
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

CREATE FUNCTION waltune.protect_sequence(sequence regclass)
RETURNS integer
AS 'MODULE_PATHNAME', 'waltune_protect_sequence'
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

CREATE FUNCTION waltune.unprotect_sequence(sequence regclass)
RETURNS integer
AS 'MODULE_PATHNAME', 'waltune_unprotect_sequence'
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;

-- Explicitly, so that default privileges cannot stop inserts into a protected table.
GRANT EXECUTE ON FUNCTION waltune.nextval(regclass) TO PUBLIC;
