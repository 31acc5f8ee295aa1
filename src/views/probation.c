/*-------------------------------------------------------------------------
 *
 * probation.c
 *	  The SQL function about probation.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "sweep/sweep.h"
#include "views/row.h"

#define PROBATION_COLS	5

PG_FUNCTION_INFO_V1(clocksweep_batch_probation);

/*
 * One row about probation, on any server.
 */
Datum
clocksweep_batch_probation(PG_FUNCTION_ARGS)
{
	uint32		switches = csb_probation_switches();
	bool		in_use = switches % 2 == 1;
	const char *inactive = csb_inactive_reason();
	Row			row = {0};

	put(&row, BoolGetDatum(in_use));
	if (in_use)
	{
		put_text(&row, "\"clocksweep_batch.probation\" is on");
		put_text(&row, "on");
	}
	else if (inactive == NULL)
	{
		put_text(&row, "\"clocksweep_batch.probation\" is off");
		put_text(&row, "off");
	}
	else
	{
		put_text(&row, inactive);
		put_text(&row, csb_have_sweep ? "disabled" : "inactive");
	}
	put(&row, Int64GetDatum(switches));
	put(&row, Int32GetDatum(in_use ? csb_count_proven() : 0));

	return single_row(fcinfo, &row, PROBATION_COLS);
}
