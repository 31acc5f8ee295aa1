/*-------------------------------------------------------------------------
 *
 * searches.c
 *	  The SQL functions about the hand and the searches of either sweep.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "hook_api.h"
#include "sweep/sweep.h"
#include "utils/timestamp.h"
#include "views/row.h"

#define CLOCK_COLS		6
#define STALLS_COLS		4

PG_FUNCTION_INFO_V1(clocksweep_batch_clock);
PG_FUNCTION_INFO_V1(clocksweep_batch_stalls);

/*
 * Copy the record of whichever sweep is in use, or return false if nothing
 * measures that.
 */
static bool
read_searches(SearchRecord *searches)
{
	AdvisorReport report;

	if (csb_inactive_reason() == NULL)
	{
		*searches = csb_take_snapshot()->searches;
		return true;
	}

	csb_read_advisor(&report);
	*searches = report.searches;
	return advisor_is_measuring(&report);
}

/*
 * One row about whichever sweep is in use, on any server.
 */
Datum
clocksweep_batch_clock(PG_FUNCTION_ARGS)
{
	SearchRecord searches;
	bool		measured = read_searches(&searches);
	Row			row = {0};

	put_text(&row, csb_inactive_reason() == NULL ? "batched" : "server");
	put(&row, BoolGetDatum(find_sweep_hook() != NULL));
	put(&row, Int32GetDatum(NBuffers));
	put(&row, Int64GetDatum(csb_total_ticks()));
	put_if(&row, measured, Int64GetDatum(searches.longest));
	if (csb_have_sweep)
		put(&row, Int64GetDatum(csb_take_snapshot()->counters[COUNT_BOUNDED_SWEEPS]));

	return single_row(fcinfo, &row, CLOCK_COLS);
}

/*
 * One row about the stalls of whichever sweep is in use.
 */
Datum
clocksweep_batch_stalls(PG_FUNCTION_ARGS)
{
	SearchRecord searches;
	Row			row = {0};

	if (read_searches(&searches))
	{
		put(&row, Int64GetDatum(searches.stalls));
		put_if(&row, searches.stalls > 0, TimestampTzGetDatum(searches.last_stall));
		put(&row, TimestampTzGetDatum(searches.since));
		put(&row, Float8GetDatum(searches.longest * csb_tick_ms));
	}
	return single_row(fcinfo, &row, STALLS_COLS);
}
