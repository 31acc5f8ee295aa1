\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/pgtap_setup.psql
SELECT plan(18);

SELECT is(clocksweep_batch_size_for(cpus, nodes, 1048576, 128), size,
          format('%s CPUs, %s nodes: %s', cpus, nodes, size))
FROM (VALUES (1, 1, 1), (4, 1, 1), (5, 1, 8), (8, 1, 8), (9, 1, 16), (16, 1, 16),
             (17, 1, 32), (384, 1, 32), (2, 2, 64), (384, 6, 64)) v (cpus, nodes, size);

SELECT is(clocksweep_batch_size_for(384, 6, buffers, backends), size,
          format('%s buffers, %s backends: %s', buffers, backends, size))
FROM (VALUES (16384, 128, 64), (16383, 128, 63), (16384, 5000, 1), (16, 100, 1), (1, 1, 1),
             (2147483647, 1, 64), (2147483647, 2147483647, 1)) v (buffers, backends, size);

SELECT is(clocksweep_batch_size_for(NULL, 1, 1, 1), NULL, 'NULL gives NULL');

SELECT * FROM finish();
ROLLBACK;
