\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(11);

-- The advisor's and those of server start exist only with preloading; see preloaded.sql.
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
    'Names, defaults, contexts and ranges');
SELECT bag_eq(
    $$SELECT unnest(enumvals) FROM pg_settings WHERE name = 'clocksweep_batch.probation'$$,
    ARRAY['off', 'auto', 'on'], 'The values of probation');

SELECT is(set_config('clocksweep_batch.' || name, typed, true), meant,
          format('%s = %L means %s', name, typed, meant))
FROM (VALUES ('batch_size', '1024', '1024'),
             ('batch_size', ' 64 ', '64'),
             ('BATCH_SIZE', '0x20', '32'),
             ('adaptive', 'FALSE', 'off'),
             ('abandon_at_xact_end', 'no', 'off')) v (name, typed, meant);

SET LOCAL clocksweep_batch.batch_size = 1;
SELECT throws_ok(format('SET clocksweep_batch.batch_size = %L', typed), '22023', NULL,
                 format('batch_size = %L is refused', typed))
FROM unnest('{-1,1025,64kB}'::text[]) typed;
SELECT is(clocksweep_batch_size(), 1, 'A refused value changes nothing');

SELECT * FROM finish();
ROLLBACK;
