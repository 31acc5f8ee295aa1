-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION clocksweep_batch UPDATE TO '1.1'" to load this file. \quit

CREATE FUNCTION clocksweep_batch_clock(
    OUT sweep text,
    OUT server_patched boolean,
    OUT buffers integer,
    OUT ticks bigint,
    OUT longest_sweep bigint,
    OUT bounded_sweeps bigint)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW clocksweep_batch_clock AS SELECT * FROM clocksweep_batch_clock();

REVOKE ALL ON FUNCTION clocksweep_batch_clock() FROM PUBLIC;
REVOKE ALL ON clocksweep_batch_clock FROM PUBLIC;
GRANT EXECUTE ON FUNCTION clocksweep_batch_clock() TO pg_monitor;
GRANT SELECT ON clocksweep_batch_clock TO pg_monitor;

COMMENT ON FUNCTION clocksweep_batch_clock() IS
    'row of the view clocksweep_batch_clock';
COMMENT ON VIEW clocksweep_batch_clock IS
    'which sweep is in use, how far the hands have moved, and the longest search';
