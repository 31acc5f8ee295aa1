-- Our own errors.  The pgTAP tests have the ranges of the settings, and the privileges.
CREATE EXTENSION clocksweep_batch;

SELECT clocksweep_batch_size_for(0, 1, 1, 1);
SELECT clocksweep_batch_size_for(1, 0, 1, 1);
SELECT clocksweep_batch_size_for(1, 1, -16384, 1);
SELECT clocksweep_batch_size_for(1, 1, 1, 0);

-- A declaration that does not match the library is refused, not overrun.
CREATE FUNCTION short_status(OUT active boolean, OUT inactive_reason text)
AS '$libdir/clocksweep_batch', 'clocksweep_batch_status' LANGUAGE C;
SELECT * FROM short_status();
DROP FUNCTION short_status;

DROP EXTENSION clocksweep_batch;
