\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(45);
SET LOCAL client_min_messages = warning;	-- the advisor may be off

CREATE ROLE regress_clocksweep_user;
CREATE ROLE regress_clocksweep_monitor IN ROLE pg_monitor;
CREATE TEMP TABLE readers AS
SELECT 'SELECT * FROM clocksweep_batch_' || name AS query
FROM unnest('{status,status(),backends,backends(),clock,clock(),
              forecast,forecast(),stalls,stalls(),probation,probation(),
              history,history(),relations,relations(),verdicts(),report()}'::text[]) name;
CREATE TEMP TABLE resets AS
SELECT 'SELECT clocksweep_batch_' || name AS query
FROM unnest('{reset(),reset_advice(),reset_counters()}'::text[]) name;
GRANT SELECT ON readers, resets TO PUBLIC;

SET ROLE regress_clocksweep_user;
SELECT throws_ok(query, '42501', NULL, 'Not everyone may ' || query) FROM readers;
SELECT throws_ok(query, '42501', NULL, 'Nor ' || query) FROM resets;
SELECT lives_ok('SELECT clocksweep_batch_size(), clocksweep_batch_size_for(1, 1, 1, 1)',
                'Everyone may ask for sizes');

SET ROLE regress_clocksweep_monitor;
SELECT lives_ok(query, 'pg_monitor may ' || query) FROM readers;
SELECT throws_ok(query, '42501', NULL, 'But not ' || query) FROM resets;
SELECT throws_ok('SET clocksweep_batch.batch_size = 2', '42501', NULL, 'Nor change the size');

RESET ROLE;
GRANT SET ON PARAMETER clocksweep_batch.batch_size TO regress_clocksweep_user;
SET ROLE regress_clocksweep_user;
SELECT lives_ok('SET clocksweep_batch.batch_size = 2', 'Changing the size can be granted');

SELECT * FROM finish();
ROLLBACK;
