/*-------------------------------------------------------------------------
 *
 * run_models.c
 *	  Run a copy of the advisor's models on a list of events.
 *
 * For tests only.  Do not load this module beside clocksweep_batch, whose symbols
 * it repeats.
 *
 *-------------------------------------------------------------------------
 */
#include "advisor/models.c"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

/*
 * Each four numbers are an event's kind, fork, block and times.  Returns, for
 * each event, a bit for each model that missed.
 */
PG_FUNCTION_INFO_V1(run_models);
Datum
run_models(PG_FUNCTION_ARGS)
{
	Models	   *models = csb_create_models(PG_GETARG_INT32(0));
	ArrayType  *array = PG_GETARG_ARRAYTYPE_P(1);
	const int32 *numbers = (int32 *) ARR_DATA_PTR(array);
	StringInfo	result = makeStringInfo();

	for (int i = 0; i + 3 < ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); i += 4)
	{
		PageEvent	event = {.page = {numbers[i + 1], numbers[i + 2]},.kind = numbers[i],.times = numbers[i + 3]};
		EventList	events = {&event, 1, 1};
		ModelCounts counts = {0};
		int			missed = 0;

		csb_run_models(models, &events, POLICY_SERVER, &counts);
		for (int model = 0; model < NUM_MODELS; model++)
			missed |= counts.misses[model / NUM_FACTORS][model % NUM_FACTORS] << model;
		appendStringInfo(result, "%d,", missed);
	}
	PG_RETURN_TEXT_P(cstring_to_text(result->data));
}
