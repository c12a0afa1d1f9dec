
-- Runs with its caller's privileges. With row_security off, a table whose policies could hide its
-- furthest row is refused like one that the caller may not read.
CREATE FUNCTION waltune.check_sequences()
RETURNS TABLE (sequence regclass, table_name regclass, column_name name, next_value bigint,
               furthest_value bigint, command text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET row_security = off
SET quote_all_identifiers = off
AS $function$
DECLARE
    -- A call of nextval, and any casts around it.
    plain_call CONSTANT text :=
        $re$^\(*(waltune\.)?nextval\(\(?'([^']|'')*'::(text\)::)?regclass\)$re$
        || $re$(\)::([\w .]|"[^"]*")+(\([-\d,]+\))?)*$$re$;
    feed record;
    furthest bigint;
    direction integer;
    upcoming numeric;
BEGIN
    FOR feed IN
        WITH links AS (
            -- A column's default.
            SELECT d.refobjid AS seq, adrelid AS rel, adnum::integer AS num,
                   pg_get_expr(adbin, adrelid) AS expression
            FROM pg_attrdef f
            JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid
            JOIN pg_sequence ON d.refclassid = 'pg_class'::regclass AND d.refobjid = seqrelid
            UNION
            -- The default of a column's domain.
            SELECT d.refobjid, attrelid, attnum, pg_get_expr(typdefaultbin, 0)
            FROM pg_type t
            JOIN pg_depend d ON d.classid = 'pg_type'::regclass AND d.objid = t.oid
            JOIN pg_sequence ON d.refclassid = 'pg_class'::regclass AND d.refobjid = seqrelid
            JOIN pg_attribute ON atttypid = t.oid AND NOT atthasdef
            WHERE typdefaultbin IS NOT NULL
            UNION
            -- An identity, or OWNED BY, unless the column's default has moved to another sequence.
            SELECT d.objid, d.refobjid, d.refobjsubid, pg_get_expr(adbin, adrelid)
            FROM pg_depend d
            JOIN pg_sequence ON d.classid = 'pg_class'::regclass AND d.objid = seqrelid
            LEFT JOIN pg_attrdef f ON adrelid = d.refobjid AND adnum = d.refobjsubid
            WHERE d.refclassid = 'pg_class'::regclass AND d.deptype IN ('a', 'i')
              AND NOT EXISTS (
                  SELECT FROM pg_depend other
                  JOIN pg_sequence ON other.refclassid = 'pg_class'::regclass
                                  AND other.refobjid = seqrelid
                  WHERE other.classid = 'pg_attrdef'::regclass AND other.objid = f.oid)
        ), feeds AS (
            SELECT seq::regclass, rel::regclass, attname, c.relkind,
                   coalesce(expression ~ plain_call, true)
                       AND typoutput IN ('int2out'::regproc, 'int4out', 'int8out', 'numeric_out',
                                         'float4out', 'float8out') AS is_comparable
            FROM links
            JOIN pg_class s ON s.oid = seq
            JOIN pg_class c ON c.oid = rel AND c.relkind IN ('r', 'p', 'f')
            JOIN pg_attribute ON attrelid = rel AND attnum = num
            JOIN pg_type t ON t.oid = atttypid
            WHERE NOT pg_is_other_temp_schema(s.relnamespace)
              AND NOT pg_is_other_temp_schema(c.relnamespace)
              AND (s.relpersistence = 'p' AND c.relpersistence = 'p' OR NOT pg_is_in_recovery())
        ), read_through_parent AS (
            SELECT part.seq, part.rel, part.attname
            FROM feeds part
            CROSS JOIN pg_partition_ancestors(part.rel)
            JOIN feeds parent ON (parent.seq, parent.rel, parent.attname) = (part.seq, relid, part.attname)
            WHERE relid <> part.rel AND parent.is_comparable
              AND has_column_privilege(parent.rel, parent.attname, 'SELECT')
        )
        SELECT f.*, seq::text AS seq_name, rel::text AS rel_name, seqincrement, seqmin, seqmax,
               lead(seq) OVER (ORDER BY seq::text, rel::text, attname) IS DISTINCT FROM seq AS is_last
        FROM feeds f
        JOIN pg_sequence ON seqrelid = seq
        WHERE NOT EXISTS (SELECT FROM read_through_parent p
                          WHERE (p.seq, p.rel, p.attname) = (f.seq, f.rel, f.attname))
        ORDER BY seq::text, rel::text, attname
    LOOP
        direction := sign(feed.seqincrement);
        BEGIN
            IF NOT feed.is_comparable THEN
                RAISE feature_not_supported
                    USING MESSAGE = 'the column does not hold the sequence''s values as they are';
            END IF;
            -- A row beyond the sequence's limits is in nobody's way.
            EXECUTE format('SELECT %s(%I) FROM %s %s WHERE %2$I BETWEEN $1 AND $2',
                           CASE direction WHEN 1 THEN 'max' ELSE 'min' END, feed.attname,
                           CASE feed.relkind WHEN 'p' THEN '' ELSE 'ONLY' END, feed.rel_name)
                INTO furthest USING feed.seqmin, feed.seqmax;
            IF furthest_value IS NULL OR sign(furthest::numeric - furthest_value) = direction THEN
                -- After the rows, so that a sequence in use never seems to be behind.
                EXECUTE format('SELECT last_value::numeric + is_called::integer * $1 FROM %s',
                               feed.seq_name)
                    INTO upcoming USING feed.seqincrement;
                IF (furthest - upcoming) * direction >= 0 THEN
                    table_name := feed.rel;
                    column_name := feed.attname;
                    next_value := upcoming;
                    furthest_value := furthest;
                END IF;
            END IF;
            -- Rolling back releases the locks, of which a database can need more than fit.
            RAISE SQLSTATE 'WT000';
        EXCEPTION
            WHEN SQLSTATE 'WT000' THEN NULL;
            WHEN insufficient_privilege OR feature_not_supported OR undefined_table OR undefined_column THEN
                RAISE WARNING 'sequence % was not checked against column % of %',
                              feed.seq_name, quote_ident(feed.attname), feed.rel_name
                    USING DETAIL = format('%s%s.', upper(left(SQLERRM, 1)), substr(SQLERRM, 2)),
                          ERRCODE = SQLSTATE;
        END;

        IF feed.is_last AND furthest_value IS NOT NULL THEN
            sequence := feed.seq;
            -- The last value on the sequence's own stride, which may keep it apart from another's.
            -- The condition keeps a command that is run late from setting the sequence back.
            command := format('SELECT pg_catalog.setval(%L, %s) FROM %1$s WHERE last_value %3$s %2$s;',
                              feed.seq_name,
                              furthest_value - (furthest_value::numeric - next_value) % feed.seqincrement,
                              CASE direction WHEN 1 THEN '<=' ELSE '>=' END);
            RETURN NEXT;
            furthest_value := NULL;
        END IF;
    END LOOP;
END
$function$;

GRANT EXECUTE ON FUNCTION waltune.check_sequences() TO PUBLIC;
