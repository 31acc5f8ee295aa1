/*-------------------------------------------------------------------------
 *
 * replay.c
 *	  Run a copy of the advisor's estimator on a list of events.
 *
 *-------------------------------------------------------------------------
 */
#include "advisor/estimator.c"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"

/*
 * Each pair of numbers is a page and how often it is used, or 0 if it is
 * dropped.  Returns, for each use, the bits of the pools that held the page.
 */
PG_FUNCTION_INFO_V1(replay_estimator);
Datum
replay_estimator(PG_FUNCTION_ARGS)
{
	Estimator  *estimator = csb_create_estimator(PG_GETARG_INT32(0));
	ArrayType  *events = PG_GETARG_ARRAYTYPE_P(1);
	const int32 *pages = (int32 *) ARR_DATA_PTR(events);
	StringInfo	verdicts = makeStringInfo();

	for (int i = 0; i + 1 < ArrayGetNItems(ARR_NDIM(events), ARR_DIMS(events)); i += 2)
	{
		if (pages[i + 1] == 0)
			csb_page_dropped(estimator, pages[i]);
		else
			appendStringInfo(verdicts, "%d,", csb_page_used(estimator, pages[i], pages[i + 1]));
	}
	PG_RETURN_TEXT_P(cstring_to_text(verdicts->data));
}
