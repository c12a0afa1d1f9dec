
-- So that they can warn about a NULL.
ALTER FUNCTION waltune.protect_sequence(regclass) CALLED ON NULL INPUT;
ALTER FUNCTION waltune.unprotect_sequence(regclass) CALLED ON NULL INPUT;

CREATE FUNCTION waltune.get_sequence_batch(sequence regclass)
RETURNS bigint
AS 'MODULE_PATHNAME', 'waltune_sequence_batch'
LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED;

CREATE VIEW waltune.sequence_batches AS
SELECT oid::regclass AS sequence, waltune.get_sequence_batch(oid) AS batch
FROM pg_class
WHERE relkind = 'S' AND relpersistence = 'p';

REVOKE ALL ON FUNCTION waltune.get_sequence_batch(regclass) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION waltune.get_sequence_batch(regclass) TO pg_monitor;
GRANT SELECT ON waltune.sequence_batches TO pg_monitor;
