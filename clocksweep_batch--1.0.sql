-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION clocksweep_batch" to load this file. \quit

CREATE FUNCTION clocksweep_batch_size()
RETURNS integer
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_size_for(
    cpus integer,
    numa_nodes integer,
    buffers integer,
    max_backends integer)
RETURNS integer
AS 'MODULE_PATHNAME'
LANGUAGE C STRICT IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_backends(
    OUT pid integer,
    OUT backend_type text,
    OUT batch_size integer,
    OUT batch_size_limit integer,
    OUT held_buffers integer,
    OUT next_held_buffer integer,
    OUT abandoned_buffers integer,
    OUT passes_behind double precision,
    OUT complete_passes bigint,
    OUT allocations bigint,
    OUT ticks bigint,
    OUT claims bigint,
    OUT adoptions bigint,
    OUT long_sweeps bigint,
    OUT all_pinned_scans bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE ROWS 100;

CREATE FUNCTION clocksweep_batch_status(
    OUT active boolean,
    OUT inactive_reason text,
    OUT batch_size_limit integer,
    OUT batch_size_reason text,
    OUT cpus integer,
    OUT numa_nodes integer,
    OUT buffers integer,
    OUT next_victim_buffer integer,
    OUT complete_passes bigint,
    OUT held_buffers bigint,
    OUT abandoned_buffers bigint,
    OUT max_passes_behind double precision,
    OUT allocations bigint,
    OUT ticks bigint,
    OUT claims bigint,
    OUT adoptions bigint,
    OUT long_sweeps bigint,
    OUT all_pinned_scans bigint,
    OUT stats_reset timestamp with time zone)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION clocksweep_batch_reset()
RETURNS void
AS 'MODULE_PATHNAME'
LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW clocksweep_batch_backends AS SELECT * FROM clocksweep_batch_backends();
CREATE VIEW clocksweep_batch_status AS SELECT * FROM clocksweep_batch_status();

-- The two size functions reveal nothing about other sessions, and stay public.
REVOKE ALL ON FUNCTION clocksweep_batch_backends(), clocksweep_batch_status(),
    clocksweep_batch_reset() FROM PUBLIC;
REVOKE ALL ON clocksweep_batch_backends, clocksweep_batch_status FROM PUBLIC;
GRANT EXECUTE ON FUNCTION clocksweep_batch_backends(), clocksweep_batch_status()
    TO pg_monitor;
GRANT SELECT ON clocksweep_batch_backends, clocksweep_batch_status TO pg_monitor;

COMMENT ON FUNCTION clocksweep_batch_size() IS
    'most ticks that this session claims at once';
COMMENT ON FUNCTION clocksweep_batch_size_for(integer, integer, integer, integer) IS
    'limit that batch_size = 0 would choose on the given machine';
COMMENT ON FUNCTION clocksweep_batch_backends() IS
    'rows of the view clocksweep_batch_backends';
COMMENT ON FUNCTION clocksweep_batch_status() IS
    'row of the view clocksweep_batch_status';
COMMENT ON FUNCTION clocksweep_batch_reset() IS
    'zero the counters, moving neither the hand nor any batch';
COMMENT ON VIEW clocksweep_batch_backends IS
    'batch and counters of each live process that has swept';
COMMENT ON VIEW clocksweep_batch_status IS
    'whether the batched sweep is in use, its hand, and its total counters';
