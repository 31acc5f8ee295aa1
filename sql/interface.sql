-- This holds on any server: stock or patched, preloading the library or not.
CREATE EXTENSION clocksweep_batch;

SELECT * FROM clocksweep_batch_status \gdesc
SELECT * FROM clocksweep_batch_backends \gdesc
SELECT * FROM clocksweep_batch_clock \gdesc
SELECT * FROM clocksweep_batch_forecast \gdesc
SELECT * FROM clocksweep_batch_stalls \gdesc
SELECT * FROM clocksweep_batch_probation \gdesc
SELECT * FROM clocksweep_batch_history \gdesc
SELECT * FROM clocksweep_batch_intervals \gdesc
SELECT * FROM clocksweep_batch_relations \gdesc
SELECT * FROM clocksweep_batch_verdicts() \gdesc

SELECT topic, reason <> '' AS explained FROM clocksweep_batch_verdicts();
SELECT substring(line FROM '^\w+:') AS label FROM clocksweep_batch_report() AS line
WHERE line ~ '^(Server|Pool|Patch|Batches|Writer|Next):';

SELECT active = (inactive_reason IS NULL) AS explained,
       cpus >= numa_nodes AND numa_nodes >= 1 AS sane_topology,
       buffers = (SELECT setting::int FROM pg_settings WHERE name = 'shared_buffers') AS whole_pool
FROM clocksweep_batch_status;

SELECT in_use = (reason_code = 'on') AS coded, reason <> '' AS explained
FROM clocksweep_batch_probation;

SELECT clocksweep_batch_size_for(cpus => 384, numa_nodes => 6,
                                 buffers => 4194304, max_backends => 1000);

DROP EXTENSION clocksweep_batch;
