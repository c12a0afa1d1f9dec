
-- So that they can warn about a NULL.
ALTER FUNCTION waltune.protect_sequence(regclass) CALLED ON NULL INPUT;
ALTER FUNCTION waltune.unprotect_sequence(regclass) CALLED ON NULL INPUT;
