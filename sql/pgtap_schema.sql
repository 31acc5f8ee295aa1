\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(12);

SELECT bag_eq(
    $$SELECT replace(proname, 'clocksweep_batch_', ''), pg_get_function_result(oid)
      FROM pg_proc WHERE pronamespace = 'public'::regnamespace$$,
    $$SELECT unnest(names::text[]), result
      FROM (VALUES ('{size,size_for}', 'integer'),
                   ('{reset,reset_advice,reset_counters}', 'void'),
                   ('{clock,probation,stalls,status}', 'record'),
                   ('{backends,forecast,history,intervals,relations,verdicts}', 'SETOF record'),
                   ('{report}', 'SETOF text')) v (names, result)$$,
    'The functions, and what they return');
SELECT views_are('public', ARRAY[
    'clocksweep_batch_backends', 'clocksweep_batch_clock',
    'clocksweep_batch_status', 'clocksweep_batch_forecast', 'clocksweep_batch_stalls',
    'clocksweep_batch_probation', 'clocksweep_batch_history', 'clocksweep_batch_intervals',
    'clocksweep_batch_relations']);
SELECT tables_are('public', '{}'::name[], 'Nothing is stored but catalog entries');
SELECT volatility_is('clocksweep_batch_size_for', 'immutable');

SELECT is(count(*)::int, 1, 'The status is one row') FROM clocksweep_batch_status;
SELECT is(count(*)::int, 1, 'So is the clock') FROM clocksweep_batch_clock;
SELECT is(count(*)::int, 1, 'So are the stalls') FROM clocksweep_batch_stalls;
SELECT is(count(*)::int, 1, 'So is probation') FROM clocksweep_batch_probation;
SELECT ok(extrelocatable, 'The extension is relocatable')
FROM pg_extension WHERE extname = 'clocksweep_batch';

SELECT is(count(obj_description(objid, classid::regclass::name)), count(*),
          'Every function and view has a comment')
FROM pg_depend JOIN pg_extension e ON refobjid = e.oid
WHERE extname = 'clocksweep_batch' AND deptype = 'e' AND classid <> 'pg_type'::regclass;

-- The advisor's setting and those of server start exist only with preloading; see preloaded.sql.
SELECT bag_eq(
    $$SELECT split_part(name, '.', 2), boot_val, context, min_val, max_val
      FROM pg_settings WHERE name LIKE 'clocksweep\_batch.%' AND context <> 'postmaster'
        AND name <> 'clocksweep_batch.advisor'$$,
    $$VALUES ('enabled', 'on', 'sighup', NULL, NULL),
             ('probation', 'off', 'sighup', NULL, NULL),
             ('batch_size', '0', 'superuser', '0', '1024'),
             ('max_sweep_ticks', '4096', 'superuser', '0', '2147483647'),
             ('abandon_at_xact_end', 'on', 'superuser', NULL, NULL),
             ('adaptive', 'on', 'superuser', NULL, NULL)$$,
    'The settings, with their defaults, contexts and ranges');
SELECT bag_eq(
    $$SELECT unnest(enumvals) FROM pg_settings WHERE name = 'clocksweep_batch.probation'$$,
    ARRAY['off', 'auto', 'on'], 'The values of probation');

SELECT * FROM finish();
ROLLBACK;
