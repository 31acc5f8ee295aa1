\echo Use "CREATE EXTENSION test_report" to load this file. \quit

-- Each is described where it is defined.
CREATE FUNCTION stage_intervals(count integer, seconds float8) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION staged_history() RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION clocksweep_batch_verdicts(OUT topic text, OUT verdict text, OUT reason text,
    OUT setting text, OUT value text, OUT reads_now float8, OUT reads_then float8,
    OUT covered_percent numeric) RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION clocksweep_batch_report() RETURNS SETOF text AS 'MODULE_PATHNAME' LANGUAGE C;
