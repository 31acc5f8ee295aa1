-- What needs the library preloaded, on a stock server or a patched one.
SELECT current_setting('shared_preload_libraries') !~ '\mclocksweep_batch\M' AS skip_test \gset
\if :skip_test
\echo Skipping preloaded: clocksweep_batch is not in shared_preload_libraries.
\quit
\endif

SELECT name, boot_val, context FROM pg_settings
WHERE name LIKE 'clocksweep\_batch.%' AND context = 'postmaster' OR name = 'clocksweep_batch.advisor'
ORDER BY name;

SET clocksweep_batch.batchsize = 64;
