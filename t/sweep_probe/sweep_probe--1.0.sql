\echo Use "CREATE EXTENSION sweep_probe" to load this file. \quit

-- Each is described in sweep_probe.c.
CREATE FUNCTION probe_victims(count integer) RETURNS integer[]
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_sweep(count bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_set_usage(usage integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_pin_all(spare integer[]) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_unpin_all() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION probe_reported_hand() RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION probe_watch_hand(seconds float8) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_advance_hand(ticks bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
