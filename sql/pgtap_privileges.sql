\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(5);
SET LOCAL client_min_messages = warning;	-- the advisor may be off

CREATE ROLE regress_clocksweep_user;
CREATE ROLE regress_clocksweep_monitor IN ROLE pg_monitor;

-- A query of each view, and of each function that needs no arguments
CREATE TEMP TABLE queries AS
SELECT relname::text AS source FROM pg_class WHERE relkind = 'v' AND relnamespace = 'public'::regnamespace
UNION ALL
SELECT proname || '()' FROM pg_proc WHERE pronargs = pronargdefaults AND pronamespace = 'public'::regnamespace;
GRANT SELECT ON queries TO PUBLIC;

CREATE FUNCTION tap.is_allowed(source text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT * FROM ' || source;
    RETURN true;
EXCEPTION
    WHEN insufficient_privilege THEN RETURN false;
END $$;

SET ROLE regress_clocksweep_user;
SELECT bag_eq('SELECT source FROM queries WHERE is_allowed(source)', ARRAY['clocksweep_batch_size()'],
              'Everyone may ask for the limit, and may read or reset nothing else');
SELECT lives_ok('SELECT clocksweep_batch_size_for(1, 1, 1, 1)', 'Everyone may ask for that of any machine');

SET ROLE regress_clocksweep_monitor;
SELECT bag_eq('SELECT source FROM queries WHERE NOT is_allowed(source)',
              ARRAY['clocksweep_batch_reset()', 'clocksweep_batch_reset_advice()', 'clocksweep_batch_reset_counters()'],
              'pg_monitor may read everything, but may not reset');
SELECT throws_ok('SET clocksweep_batch.batch_size = 2', '42501', NULL, 'Nor change the size');

RESET ROLE;
GRANT SET ON PARAMETER clocksweep_batch.batch_size TO regress_clocksweep_user;
SET ROLE regress_clocksweep_user;
SELECT lives_ok('SET clocksweep_batch.batch_size = 2', 'Changing the size can be granted');

SELECT * FROM finish();
ROLLBACK;
