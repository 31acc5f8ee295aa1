-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION clocksweep_batch UPDATE TO '1.3'" to load this file. \quit

-- Only a database that ran the scripts of release 1.1 or 1.2 has these.  If a
-- user's object depends on either, the update must fail rather than drop it.
DROP VIEW IF EXISTS clocksweep_batch_advice;
DROP FUNCTION IF EXISTS clocksweep_batch_advice();

COMMENT ON FUNCTION clocksweep_batch_reset_advice() IS
    'zero the forecast, keeping what the advisor has learnt';
