/*-------------------------------------------------------------------------
 *
 * policy.c
 *	  The SQL function about probation.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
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
	Reason		reason = csb_probation_reason(in_use);
	Row			row = {0};

	put(&row, BoolGetDatum(in_use));
	put_text(&row, reason.sentence);
	put_text(&row, reason.code);
	put(&row, Int64GetDatum(switches));
	put(&row, Int32GetDatum(in_use ? csb_count_proven() : 0));

	return single_row(fcinfo, &row, PROBATION_COLS);
}
