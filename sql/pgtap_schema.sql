\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(21);

SELECT functions_are('public', ARRAY[
    'clocksweep_batch_clock',
    'clocksweep_batch_backends', 'clocksweep_batch_reset', 'clocksweep_batch_size',
    'clocksweep_batch_size_for', 'clocksweep_batch_status',
    'clocksweep_batch_forecast', 'clocksweep_batch_stalls', 'clocksweep_batch_probation',
    'clocksweep_batch_history', 'clocksweep_batch_verdicts', 'clocksweep_batch_report',
    'clocksweep_batch_relations', 'clocksweep_batch_reset_advice', 'clocksweep_batch_reset_counters']);
SELECT views_are('public', ARRAY[
    'clocksweep_batch_backends', 'clocksweep_batch_clock',
    'clocksweep_batch_status', 'clocksweep_batch_forecast', 'clocksweep_batch_stalls',
    'clocksweep_batch_probation', 'clocksweep_batch_history', 'clocksweep_batch_relations']);
SELECT tables_are('public', '{}'::name[], 'Nothing is stored but catalog entries');

SELECT function_returns('clocksweep_batch_size', 'integer');
SELECT function_returns('clocksweep_batch_size_for', 'integer');
SELECT function_returns('clocksweep_batch_backends', 'setof record');
SELECT function_returns('clocksweep_batch_status', 'record');
SELECT function_returns('clocksweep_batch_clock', 'record');
SELECT function_returns('clocksweep_batch_forecast', 'setof record');
SELECT function_returns('clocksweep_batch_stalls', 'record');
SELECT function_returns('clocksweep_batch_probation', 'record');
SELECT function_returns('clocksweep_batch_reset', 'void');
SELECT function_returns('clocksweep_batch_reset_advice', 'void');
SELECT function_returns('clocksweep_batch_reset_counters', 'void');
SELECT volatility_is('clocksweep_batch_size_for', 'immutable');

SELECT results_eq(
    'SELECT count(*)::int FROM clocksweep_batch_status', ARRAY[1],
    'The status is one row');
SELECT is(count(*)::int, 1, 'So is the clock') FROM clocksweep_batch_clock;
SELECT is(count(*)::int, 1, 'So are the stalls') FROM clocksweep_batch_stalls;
SELECT is(count(*)::int, 1, 'So is probation') FROM clocksweep_batch_probation;
SELECT ok(extrelocatable, 'The extension is relocatable')
FROM pg_extension WHERE extname = 'clocksweep_batch';

SELECT is(count(obj_description(objid, classid::regclass::name))::int, 23,
          'Every function and view has a comment')
FROM pg_depend JOIN pg_extension e ON refobjid = e.oid
WHERE extname = 'clocksweep_batch' AND deptype = 'e';

SELECT * FROM finish();
ROLLBACK;
