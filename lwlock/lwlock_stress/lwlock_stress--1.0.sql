\echo Use "CREATE EXTENSION lwlock_stress" to load this file. \quit

-- Each is described in lwlock_stress.c.
CREATE FUNCTION lwlock_loop(count integer, shared_percent integer, work integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION lwlock_rounds(backends integer, rounds integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION lwlock_totals(
    OUT counter bigint, OUT increments bigint, OUT overlaps_seen bigint,
    OUT exclusive_sleeps bigint, OUT shared_sleeps bigint, OUT waits_until_free bigint,
    OUT updates_seen bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C;
