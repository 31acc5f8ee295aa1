-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION clocksweep_batch UPDATE TO '1.2'" to load this file. \quit

CREATE FUNCTION clocksweep_batch_forecast(
    OUT size_factor numeric,
    OUT shared_buffers bigint,
    OUT reads bigint,
    OUT reads_with_probation bigint,
    OUT observed_reads bigint,
    OUT modelled_percent numeric,
    OUT read_ms double precision,
    OUT since timestamp with time zone,
    OUT caveat text,
    OUT caveat_code text)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE ROWS 8;

CREATE FUNCTION clocksweep_batch_stalls(
    OUT stalls bigint,
    OUT last_stall timestamp with time zone,
    OUT since timestamp with time zone,
    OUT longest_ms double precision)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_probation(
    OUT in_use boolean,
    OUT reason text,
    OUT reason_code text,
    OUT switches bigint,
    OUT proven_buffers integer)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_reset_counters()
RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_reset_advice()
RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW clocksweep_batch_forecast AS SELECT * FROM clocksweep_batch_forecast();
CREATE VIEW clocksweep_batch_stalls AS SELECT * FROM clocksweep_batch_stalls();
CREATE VIEW clocksweep_batch_probation AS SELECT * FROM clocksweep_batch_probation();

REVOKE ALL ON FUNCTION clocksweep_batch_forecast(), clocksweep_batch_stalls(),
    clocksweep_batch_probation(), clocksweep_batch_reset_counters(),
    clocksweep_batch_reset_advice() FROM PUBLIC;
REVOKE ALL ON clocksweep_batch_forecast, clocksweep_batch_stalls,
    clocksweep_batch_probation FROM PUBLIC;
GRANT EXECUTE ON FUNCTION clocksweep_batch_forecast(), clocksweep_batch_stalls(),
    clocksweep_batch_probation() TO pg_monitor;
GRANT SELECT ON clocksweep_batch_forecast, clocksweep_batch_stalls,
    clocksweep_batch_probation TO pg_monitor;

COMMENT ON FUNCTION clocksweep_batch_forecast() IS
    'rows of the view clocksweep_batch_forecast';
COMMENT ON FUNCTION clocksweep_batch_stalls() IS
    'row of the view clocksweep_batch_stalls';
COMMENT ON FUNCTION clocksweep_batch_probation() IS
    'row of the view clocksweep_batch_probation';
COMMENT ON FUNCTION clocksweep_batch_reset_counters() IS
    'zero the counters of the sweep, and the stalls';
COMMENT ON FUNCTION clocksweep_batch_reset_advice() IS
    'zero the advice and the forecast, keeping what the advisor has learnt';
COMMENT ON VIEW clocksweep_batch_forecast IS
    'pages that the server would have read with another shared_buffers, or with probation';
COMMENT ON VIEW clocksweep_batch_stalls IS
    'searches for a buffer that took over 100,000 ticks, under whichever sweep is in use';
COMMENT ON VIEW clocksweep_batch_probation IS
    'whether probation is choosing the pages to evict, and why or why not';
