\echo Use "CREATE EXTENSION test_advisor" to load this file. \quit

-- Each is described where it is defined.
CREATE FUNCTION run_models(sample_size integer, events integer[]) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION stage_pool(buffers integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION stage_page(buffer integer, relation integer, block integer, usage integer,
    pins integer = 0) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION stage_mark(buffer integer, generation integer, removed integer = 0) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION stage_hands(server bigint, ours bigint = 0, probation boolean = false,
    ticks_per_reading bigint = 0) RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION staged_usage(buffer integer) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION next_round() RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION stop_observing() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE FUNCTION count_relations(files integer[], OUT file integer, OUT misses bigint) RETURNS SETOF record
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION is_kept_after(fork integer, misses bigint, passes integer) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
