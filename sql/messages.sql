CREATE EXTENSION clocksweep_batch;

SET clocksweep_batch.batch_size = -1;
SET clocksweep_batch.batch_size = 1025;
SET clocksweep_batch.batch_size = 'auto';
SET clocksweep_batch.max_sweep_ticks = -1;
SET clocksweep_batch.adaptive = 'sometimes';
SET clocksweep_batch.enabled = off;
SET clocksweep_batch.probation = on;
ALTER SYSTEM SET clocksweep_batch.probation = 'sometimes';

SELECT clocksweep_batch_size_for(0, 1, 1, 1);
SELECT clocksweep_batch_size_for(1, 0, 1, 1);
SELECT clocksweep_batch_size_for(1, 1, -16384, 1);
SELECT clocksweep_batch_size_for(1, 1, 1, 0);

CREATE ROLE regress_clocksweep_user;
SET ROLE regress_clocksweep_user;
SET clocksweep_batch.batch_size = 64;
SELECT * FROM clocksweep_batch_status;
SELECT clocksweep_batch_reset();
SELECT clocksweep_batch_reset_advice();
SELECT clocksweep_batch_reset_counters();
RESET ROLE;
DROP ROLE regress_clocksweep_user;

-- A declaration that does not match the library is refused, not overrun.
CREATE FUNCTION short_status(OUT active boolean, OUT inactive_reason text)
AS '$libdir/clocksweep_batch', 'clocksweep_batch_status' LANGUAGE C;
SELECT * FROM short_status();
DROP FUNCTION short_status;

DROP EXTENSION clocksweep_batch;
