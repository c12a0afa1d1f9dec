\echo Use "CREATE EXTENSION pg_waltune" or "ALTER EXTENSION pg_waltune UPDATE" to load this file. \quit

-- The build puts this before every script. It creates nothing.
--
-- Whoever can put a function in our schema can overload ours, and so run code as the superuser
-- who calls them.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    home pg_namespace := (SELECT n FROM pg_namespace n WHERE nspname = 'waltune');
    danger text;
BEGIN
    SELECT reason INTO danger
    FROM (
        SELECT 1, home.nspowner, format('Role %s owns it.', home.nspowner::regrole)
        UNION ALL
        SELECT 2, grantee, format('%s may create objects in it.',
                                  CASE grantee WHEN 0 THEN 'Every role' ELSE 'Role ' || grantee::regrole END)
        FROM aclexplode(home.nspacl)
        WHERE privilege_type = 'CREATE'
        UNION ALL
        SELECT 3, owner.refobjid,
               format('Role %s owns %s.', owner.refobjid::regrole, pg_describe_object(classid, objid, 0))
        FROM pg_depend member JOIN pg_shdepend owner USING (classid, objid)
        WHERE member.refclassid = 'pg_namespace'::regclass AND member.refobjid = home.oid
          AND classid <> 'pg_default_acl'::regclass AND owner.deptype = 'o'
          AND owner.dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
        UNION ALL
        -- pg_shdepend leaves out built-in roles, such as pg_database_owner.
        SELECT 4, owner, format('Role %s owns %s.', owner::regrole, pg_describe_object(catalog, oid, 0))
        FROM (SELECT tableoid, oid, pronamespace, proowner FROM pg_proc
              UNION ALL SELECT tableoid, oid, oprnamespace, oprowner FROM pg_operator
              UNION ALL SELECT tableoid, oid, relnamespace, relowner FROM pg_class
              UNION ALL SELECT tableoid, oid, typnamespace, typowner FROM pg_type
             ) AS objects (catalog, oid, schema, owner)
        WHERE schema = home.oid
    ) AS rights (rank, holder, reason)
    WHERE NOT EXISTS (SELECT FROM pg_roles WHERE oid = holder AND rolsuper)
    ORDER BY rank, reason;

    IF FOUND THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'schema "waltune" is not safe for extension "pg_waltune"',
            DETAIL = danger || ' A role that can write to this schema could run code as whoever calls the extension.',
            HINT = 'Rename the schema or create it yourself, so that only superusers own it, own what is in it, and have CREATE on it.';
    END IF;
END
$$;

