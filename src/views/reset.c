/*-------------------------------------------------------------------------
 *
 * reset.c
 *	  The SQL functions that reset counts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "settings.h"
#include "sweep/sweep.h"
#include "views/row.h"

PG_FUNCTION_INFO_V1(clocksweep_batch_reset_counters);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset_advice);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset);

static void
check_preloaded(void)
{
	if (!csb_preloaded)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch has no counters to reset: %s",
						csb_inactive_reason())));
}

/*
 * Zero the counters of our sweep, and the stalls of both.
 */
Datum
clocksweep_batch_reset_counters(PG_FUNCTION_ARGS)
{
	check_preloaded();
	if (csb_have_advisor)
	{
		csb_record_hands();
		csb_reset_server_searches();
	}
	if (csb_have_sweep)
		csb_reset_counters();
	PG_RETURN_VOID();
}

/*
 * Zero the forecast, and begin an interval of the history.
 */
Datum
clocksweep_batch_reset_advice(PG_FUNCTION_ARGS)
{
	check_preloaded();
	if (csb_have_advisor)
		csb_reset_advice();
	PG_RETURN_VOID();
}

/*
 * Zero everything.
 */
Datum
clocksweep_batch_reset(PG_FUNCTION_ARGS)
{
	clocksweep_batch_reset_counters(fcinfo);
	return clocksweep_batch_reset_advice(fcinfo);
}
