CREATE FUNCTION waltune.advise()
RETURNS TABLE (
    setting text,
    current_value text,
    recommended text,
    reason text,
    needs_restart boolean,
    command text)
AS 'MODULE_PATHNAME', 'waltune_advise'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 16;

REVOKE ALL ON FUNCTION waltune.advise() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.advise() TO pg_monitor;
