/*-------------------------------------------------------------------------
 *
 * run_verdict.c
 *	  Run a copy of the advisor's judge on a list of looks.
 *
 * For tests only.
 *
 *-------------------------------------------------------------------------
 */
#include "advisor/tally.c"
#include "advisor/verdict.c"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"

/*
 * Each four numbers are a count of looks, and at each of them the misses of the
 * server's model, of probation's, and of the real pool if probation is in use.
 * There are 100 hits at each look, or none if the count is negative.  Every
 * verdict is obeyed.  Returns the numbers of the looks that switched.
 */
PG_FUNCTION_INFO_V1(run_verdict);
Datum
run_verdict(PG_FUNCTION_ARGS)
{
	ArrayType  *array = PG_GETARG_ARRAYTYPE_P(0);
	const int32 *numbers = (int32 *) ARR_DATA_PTR(array);
	StringInfo	result = makeStringInfo();
	Judge		judge;
	Look		look = {0};
	int			looks = 0;

	csb_init_judge(&judge);
	for (int i = 0; i + 3 < ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); i += 4)
	{
		for (int repeat = 0; repeat < abs(numbers[i]); repeat++)
		{
			ModelCounts counts = {0};

			counts.misses[POLICY_SERVER][TODAYS_FACTOR] = numbers[i + 1];
			counts.misses[POLICY_PROBATION][TODAYS_FACTOR] = numbers[i + 2];
			counts.real_hits = numbers[i] > 0 ? 100 : 0;
			counts.real_misses = look.probation ? numbers[i + 3] : numbers[i + 1];

			looks++;
			if ((csb_judge(&judge, &look, &counts, true) == VERDICT_PAYS) != look.probation)
			{
				look.probation = !look.probation;
				appendStringInfo(result, "%d,", looks);
			}
		}
	}
	PG_RETURN_TEXT_P(cstring_to_text(result->data));
}
