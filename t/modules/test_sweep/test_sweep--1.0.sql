\echo Use "CREATE EXTENSION test_sweep" to load this file. \quit

-- Each is described where it is defined.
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
CREATE FUNCTION probe_watch_hand(switches integer) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_advance_hand(ticks bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION add_servers_passes(size bigint, uncounted integer, counted bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION probe_read(relation regclass, pages integer[]) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION swap_headers(picture text) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION lock_header(buffer integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION unlock_header(buffer integer, look "char") RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION release_header(buffer integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION set_header(buffer integer, pins integer, usage integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION drop_pin(buffer integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION describe_header(buffer integer) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION mark_dirty(first integer, count integer, dirty boolean) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION await_round(pid integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION await_statistics(pid integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION pause_worker(pid integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION resume_worker(pid integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION scribble(size bigint, value integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION queued_scans(filenode oid) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION other_table_method(internal) RETURNS table_am_handler
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION repeat_last_scan(times integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
