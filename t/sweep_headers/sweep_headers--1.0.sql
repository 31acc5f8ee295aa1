\echo Use "CREATE EXTENSION sweep_headers" to load this file. \quit

-- Each is described in sweep_headers.c.
CREATE FUNCTION swap_headers(picture text) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION lock_header(buffer integer) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION unlock_header(buffer integer, look "char") RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
