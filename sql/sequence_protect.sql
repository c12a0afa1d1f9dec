-- protect_sequence and unprotect_sequence, on any server.
\set SHOW_CONTEXT never
CREATE SCHEMA "Odd ""schema""";
CREATE VIEW defaults AS
SELECT (adrelid::regclass || '.' || attname) COLLATE "C" AS holder,
       pg_get_expr(adbin, adrelid) AS expression
FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
UNION ALL
SELECT typname::text, pg_get_expr(typdefaultbin, 0) FROM pg_type
WHERE typdefaultbin IS NOT NULL AND typnamespace = 'public'::regnamespace
ORDER BY 1;

-- Quoted names, and a serial column stays one.
CREATE TABLE "Odd ""schema"""."it's; %s" ("I D" serial);
SELECT pg_get_serial_sequence('"Odd ""schema"""."it''s; %s"', 'I D') AS odd \gset
SELECT waltune.protect_sequence(:'odd');
TABLE defaults;
SELECT waltune.protect_sequence(:'odd') AS changed_again;
INSERT INTO "Odd ""schema"""."it's; %s" DEFAULT VALUES RETURNING *;
SELECT currval(pg_get_serial_sequence('"Odd ""schema"""."it''s; %s"', 'I D'));
SELECT waltune.unprotect_sequence(:'odd'), waltune.unprotect_sequence(:'odd') AS changed_again;
TABLE defaults;
DROP TABLE "Odd ""schema"""."it's; %s";

-- A shared sequence: only calls of nextval on it change, wherever they stand.
CREATE SEQUENCE shared;
CREATE SEQUENCE other;
CREATE TABLE parent (id bigint DEFAULT nextval('shared')) PARTITION BY RANGE (id);
CREATE TABLE inherits_default PARTITION OF parent FOR VALUES FROM (0) TO (100);
CREATE TABLE own_default PARTITION OF parent (id DEFAULT 150) FOR VALUES FROM (100) TO (200);
CREATE TABLE mixed (
    label text DEFAULT 'nextval(''shared'')-' || nextval('shared') || '-' || nextval('other'),
    current bigint DEFAULT currval('shared'),
    stamp timestamp DEFAULT '2001-02-03'::timestamp + nextval('shared') * 0.12345678901234567::float8 * interval '1 s');
CREATE VIEW shown AS SELECT id FROM parent;
ALTER VIEW shown ALTER id SET DEFAULT nextval('shared');
CREATE DOMAIN ticket AS bigint DEFAULT nextval('shared');
CREATE TEMP TABLE before AS TABLE defaults;

SELECT waltune.protect_sequence('shared');
CREATE TABLE added_later PARTITION OF parent FOR VALUES FROM (200) TO (300);
TABLE defaults;
DROP TABLE added_later;

-- The way back is exact, whatever the search_path and the output styles.
CREATE FUNCTION "Odd ""schema""".nextval(regclass) RETURNS bigint LANGUAGE sql AS 'SELECT -1';
SET search_path = "Odd ""schema""", waltune, pg_catalog;
SET datestyle = 'SQL, DMY';
SET extra_float_digits = -10;
SELECT waltune.unprotect_sequence('public.shared'), waltune.protect_sequence('public.shared'),
       waltune.unprotect_sequence('public.shared');
RESET ALL;
(TABLE defaults EXCEPT TABLE before) UNION ALL (TABLE before EXCEPT TABLE defaults);

-- Unless the caller owns the sequence, it takes the owner of every table, and is all or nothing.
CREATE ROLE regress_sequence_owner;
ALTER TABLE parent OWNER TO regress_sequence_owner;
SET ROLE regress_sequence_owner;
SELECT waltune.protect_sequence('shared');
\echo :LAST_ERROR_SQLSTATE
RESET ROLE;
SELECT count(*) FROM defaults WHERE expression LIKE '%waltune%';
SELECT waltune.protect_sequence('shared');
SET ROLE regress_sequence_owner;
SELECT waltune.unprotect_sequence('shared');
-- A protected default gives no right to the sequence.
INSERT INTO parent DEFAULT VALUES;
RESET ROLE;
DROP TABLE parent, mixed CASCADE;

-- A prepared statement follows a domain's default.
CREATE TABLE tickets (id ticket);
PREPARE new_ticket AS INSERT INTO tickets DEFAULT VALUES;
EXPLAIN (VERBOSE, COSTS OFF) EXECUTE new_ticket;
SELECT waltune.unprotect_sequence('shared');
EXPLAIN (VERBOSE, COSTS OFF) EXECUTE new_ticket;
DROP TABLE tickets;

-- Someone else's default does not stop the sequence's owner.
CREATE TABLE mine (id serial);
ALTER TABLE mine OWNER TO regress_sequence_owner;
ALTER DOMAIN ticket SET DEFAULT nextval('mine_id_seq');
SET ROLE regress_sequence_owner;
SELECT waltune.protect_sequence('mine_id_seq');
RESET ROLE;
DROP DOMAIN ticket;
DROP TABLE mine;
DROP ROLE regress_sequence_owner;

-- Constants are not read again, which could run a check as the caller or change their value.
CREATE FUNCTION announce(int) RETURNS bool LANGUAGE plpgsql
AS $$BEGIN RAISE NOTICE 'checked'; RETURN true; END$$;
CREATE DOMAIN checked AS int CHECK (announce(value));
CREATE TABLE constants (
    counted bigint DEFAULT nextval('shared') + cardinality('{1}'::checked[]),
    labelled text DEFAULT coalesce(('{NULL}'::text[])[1], '-') || nextval('shared'));
SET array_nulls = off;
SELECT waltune.protect_sequence('shared');
RESET array_nulls;
INSERT INTO constants DEFAULT VALUES RETURNING *;
DROP TABLE constants;
DROP DOMAIN checked;
DROP FUNCTION announce;

-- The extension cannot go while a default needs it.
CREATE TABLE kept (id serial);
SELECT waltune.protect_sequence('kept_id_seq');
DROP EXTENSION pg_waltune;
BEGIN;
DROP EXTENSION pg_waltune CASCADE;
ROLLBACK;
BEGIN;
SELECT waltune.unprotect_sequence('kept_id_seq');
DROP EXTENSION pg_waltune;
INSERT INTO kept DEFAULT VALUES RETURNING id;
ROLLBACK;

-- What cannot be protected.
CREATE TABLE identity (id int GENERATED ALWAYS AS IDENTITY);
SELECT waltune.protect_sequence('identity_id_seq');
\echo :LAST_ERROR_SQLSTATE
CREATE UNLOGGED SEQUENCE unlogged;
SELECT waltune.protect_sequence('unlogged');
\echo :LAST_ERROR_SQLSTATE
CREATE TEMP SEQUENCE temporary;
SELECT waltune.protect_sequence('temporary');
SELECT waltune.protect_sequence('kept');
\echo :LAST_ERROR_SQLSTATE
SELECT waltune.unprotect_sequence(0);
\echo :LAST_ERROR_SQLSTATE
SELECT waltune.protect_sequence('other');
CREATE TABLE borrower (id bigint DEFAULT nextval('shared'));
SELECT waltune.protect_sequence(pg_get_serial_sequence('borrower', 'id')) IS NULL AS is_null;
SELECT waltune.unprotect_sequence(NULL) IS NULL AS is_null;
BEGIN READ ONLY;
SELECT waltune.unprotect_sequence('kept_id_seq');
ROLLBACK;

DROP TABLE kept, identity, borrower;
DROP SEQUENCE shared, other, unlogged;
DROP VIEW defaults;
DROP SCHEMA "Odd ""schema""" CASCADE;
