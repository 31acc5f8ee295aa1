-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION clocksweep_batch UPDATE TO '1.4'" to load this file. \quit

CREATE FUNCTION clocksweep_batch_intervals(
    OUT started timestamp with time zone,
    OUT seconds double precision,
    OUT observed_reads bigint,
    OUT sweep text,
    OUT probation boolean,
    OUT backend_writes bigint,
    OUT backend_write_ms double precision,
    OUT writer_writes bigint,
    OUT writer_stops bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW clocksweep_batch_intervals AS SELECT * FROM clocksweep_batch_intervals();

REVOKE ALL ON FUNCTION clocksweep_batch_intervals() FROM PUBLIC;
REVOKE ALL ON clocksweep_batch_intervals FROM PUBLIC;
GRANT EXECUTE ON FUNCTION clocksweep_batch_intervals() TO pg_monitor;
GRANT SELECT ON clocksweep_batch_intervals TO pg_monitor;

COMMENT ON FUNCTION clocksweep_batch_intervals() IS
    'rows of the view clocksweep_batch_intervals';
COMMENT ON VIEW clocksweep_batch_intervals IS
    'the sweep and policy in use, the reads, and who wrote the dirty victims, for each interval of the history';
