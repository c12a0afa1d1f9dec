\echo Use "ALTER EXTENSION pg_waltune UPDATE" to load this file. \quit
