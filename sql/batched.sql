-- What needs our sweep in use.  Nothing here depends on the size of the pool,
-- or on what else the server is doing.
CREATE EXTENSION clocksweep_batch;

SELECT NOT active AS skip_test FROM clocksweep_batch_status \gset
\if :skip_test
DROP EXTENSION clocksweep_batch;
\echo Skipping batched: it needs a patched server with the library preloaded and enabled.
\quit
\endif

SELECT next_victim_buffer BETWEEN 1 AND buffers AS hand_in_pool
FROM clocksweep_batch_status;

-- The limit follows the setting at once, and says why.
SET clocksweep_batch.batch_size = 1;
SELECT clocksweep_batch_size(), batch_size_limit, batch_size_reason
FROM clocksweep_batch_status;

SET clocksweep_batch.batch_size = 0;
SELECT batch_size_limit = clocksweep_batch_size() AS same_limit,
       batch_size_reason LIKE 'automatic: ' || cpus || ' CPU%' AS names_cpus
FROM clocksweep_batch_status;

SET clocksweep_batch.batch_size = 1024;
SELECT (batch_size_limit < 1024) = (batch_size_reason LIKE '%capped from 1024%') AS admits_cap
FROM clocksweep_batch_status;
RESET clocksweep_batch.batch_size;

-- A reset is dated, and leaves the hand alone.
SELECT stats_reset AS old_reset, complete_passes * buffers + next_victim_buffer AS old_hand
FROM clocksweep_batch_status \gset
SELECT clocksweep_batch_reset();
SELECT stats_reset > :'old_reset' AS dated,
       complete_passes * buffers + next_victim_buffer >= :old_hand AS hand_kept
FROM clocksweep_batch_status;

DROP EXTENSION clocksweep_batch;
