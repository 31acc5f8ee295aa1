-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION clocksweep_batch UPDATE TO '1.3'" to load this file. \quit

-- Only a database that ran the scripts of release 1.1 or 1.2 has our view and
-- function of this name.  Elsewhere they would be the user's own.  If a user's
-- object depends on ours, the update must fail rather than drop it.
DO LANGUAGE plpgsql $$
DECLARE
    ours oid := (SELECT oid FROM pg_extension WHERE extname = 'clocksweep_batch');
BEGIN
    IF EXISTS (SELECT FROM pg_depend WHERE refobjid = ours AND deptype = 'e' AND
                      classid = 'pg_class'::regclass::oid AND
                      objid = to_regclass('clocksweep_batch_advice')::oid) THEN
        DROP VIEW clocksweep_batch_advice;
    END IF;
    IF EXISTS (SELECT FROM pg_depend WHERE refobjid = ours AND deptype = 'e' AND
                      classid = 'pg_proc'::regclass::oid AND
                      objid = to_regprocedure('clocksweep_batch_advice()')::oid) THEN
        DROP FUNCTION clocksweep_batch_advice();
    END IF;
END $$;

CREATE FUNCTION clocksweep_batch_history(
    OUT started timestamp with time zone,
    OUT seconds double precision,
    OUT size_factor numeric,
    OUT reads bigint,
    OUT reads_with_probation bigint,
    OUT observed_reads bigint,
    OUT read_ms double precision,
    OUT caveat_code text,
    OUT ring_reads bigint,
    OUT allocations bigint,
    OUT hand_writes bigint,
    OUT stalls bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_relations(
    OUT database name,
    OUT relfilenode oid,
    OUT relation regclass,
    OUT size_factor numeric,
    OUT buffers bigint,
    OUT pages_in bigint,
    OUT reads_saved bigint,
    OUT reads_saved_with_probation bigint,
    OUT scanned boolean,
    OUT caveat_code text)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_verdicts(
    period interval DEFAULT NULL,
    until timestamp with time zone DEFAULT NULL,
    min_percent numeric DEFAULT 10,
    min_saved_ms numeric DEFAULT 100,
    cached_ms numeric DEFAULT 0.03,
    stall_ms numeric DEFAULT 10,
    min_pools numeric DEFAULT 0.5,
    shrink_hours numeric DEFAULT 24,
    shrink_reads numeric DEFAULT 10,
    maybe numeric DEFAULT 150000,
    likely numeric DEFAULT 800000,
    OUT topic text,
    OUT verdict text,
    OUT reason text,
    OUT setting text,
    OUT value text,
    OUT reads_now double precision,
    OUT reads_then double precision,
    OUT covered_percent numeric)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 4;

CREATE FUNCTION clocksweep_batch_report(
    period interval DEFAULT NULL,
    until timestamp with time zone DEFAULT NULL,
    min_percent numeric DEFAULT 10,
    min_saved_ms numeric DEFAULT 100,
    cached_ms numeric DEFAULT 0.03,
    stall_ms numeric DEFAULT 10,
    min_pools numeric DEFAULT 0.5,
    shrink_hours numeric DEFAULT 24,
    shrink_reads numeric DEFAULT 10,
    maybe numeric DEFAULT 150000,
    likely numeric DEFAULT 800000)
RETURNS SETOF text
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL RESTRICTED ROWS 40;

CREATE VIEW clocksweep_batch_history AS SELECT * FROM clocksweep_batch_history();
CREATE VIEW clocksweep_batch_relations AS SELECT * FROM clocksweep_batch_relations();

REVOKE ALL ON FUNCTION clocksweep_batch_history(), clocksweep_batch_relations(),
    clocksweep_batch_verdicts(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric),
    clocksweep_batch_report(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric)
    FROM PUBLIC;
REVOKE ALL ON clocksweep_batch_history, clocksweep_batch_relations FROM PUBLIC;
GRANT EXECUTE ON FUNCTION clocksweep_batch_history(), clocksweep_batch_relations(),
    clocksweep_batch_verdicts(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric),
    clocksweep_batch_report(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric)
    TO pg_monitor;
GRANT SELECT ON clocksweep_batch_history, clocksweep_batch_relations TO pg_monitor;

COMMENT ON FUNCTION clocksweep_batch_history() IS
    'rows of the view clocksweep_batch_history';
COMMENT ON FUNCTION clocksweep_batch_relations() IS
    'rows of the view clocksweep_batch_relations';
COMMENT ON FUNCTION clocksweep_batch_verdicts(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric) IS
    'whether to resize the pool, and to use probation, batches and the bound on searches';
COMMENT ON FUNCTION clocksweep_batch_report(interval, timestamptz,
        numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric, numeric) IS
    'the verdicts as lines of text, with the forecast and the steps to take';
COMMENT ON VIEW clocksweep_batch_history IS
    'the forecast and the work of the sweep for each interval of the last eight days';
COMMENT ON VIEW clocksweep_batch_relations IS
    'the reads that another pool would save for each of the relations that bring in most pages';
COMMENT ON FUNCTION clocksweep_batch_reset_advice() IS
    'zero the forecast, keeping what the advisor has learnt';
