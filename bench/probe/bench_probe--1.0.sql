CREATE FUNCTION bench_set_usage(lowest integer, highest integer, seed integer)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION bench_search(usage integer, start timestamptz, seconds float8,
    warm_up integer DEFAULT 0, OUT per_second float8, OUT allocations bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION bench_one_search()
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION bench_worst_search()
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION bench_hot_spell()
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION bench_count_unswept()
RETURNS integer AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION bench_hand()
RETURNS bigint AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION bench_touch(relation regclass, page integer, dirty boolean)
RETURNS boolean AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION bench_replay(relation regclass, pages bytea, dirty_every integer,
    real_reads boolean DEFAULT false,
    OUT misses bigint, OUT written bigint, OUT longest_search bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION bench_model(load bytea, tables bytea, warm_up integer,
    buffers integer, probation boolean)
RETURNS bigint AS '$libdir/bench_model' LANGUAGE C STRICT;
