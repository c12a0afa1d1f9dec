\echo Use "CREATE EXTENSION pg_waltune" to load this file. \quit

-- Any role may call waltune.nextval; every other object has its own grants.
GRANT USAGE ON SCHEMA waltune TO PUBLIC;

CREATE FUNCTION waltune.get_status()
RETURNS TABLE (feature text, available boolean, active boolean, detail text)
AS 'MODULE_PATHNAME', 'waltune_status'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE VIEW waltune.status AS SELECT * FROM waltune.get_status();

REVOKE ALL ON FUNCTION waltune.get_status() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_status() TO pg_monitor;
GRANT SELECT ON waltune.status TO pg_monitor;

CREATE FUNCTION waltune.reset_stats(part text DEFAULT NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'waltune_reset_stats'
LANGUAGE C VOLATILE PARALLEL RESTRICTED;

REVOKE ALL ON FUNCTION waltune.reset_stats(text) FROM PUBLIC;

