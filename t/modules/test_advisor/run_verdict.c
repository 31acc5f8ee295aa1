/*-------------------------------------------------------------------------
 *
 * run_verdict.c
 *	  Run a copy of the advisor's judge on a list of rounds.
 *
 * For tests only.
 *
 *-------------------------------------------------------------------------
 */
#include "advisor/totals.c"
#include "advisor/verdict.c"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"

/*
 * Each four numbers are a count of rounds, and at each of them the misses of the
 * server's model, of probation's, and of the real pool if probation is in use.
 * There are 100 hits in each round, or none if the count is negative.  Every
 * verdict is obeyed.  Returns the numbers of the rounds that switched.
 */
PG_FUNCTION_INFO_V1(run_verdict);
Datum
run_verdict(PG_FUNCTION_ARGS)
{
	ArrayType  *array = PG_GETARG_ARRAYTYPE_P(0);
	const int32 *numbers = (int32 *) ARR_DATA_PTR(array);
	StringInfo	result = makeStringInfo();
	Judge		judge;
	Round		round = {0};
	int			rounds = 0;

	csb_init_judge(&judge);
	for (int i = 0; i + 3 < ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)); i += 4)
	{
		for (int repeat = 0; repeat < abs(numbers[i]); repeat++)
		{
			ModelCounts counts = {0};

			counts.misses[POLICY_SERVER][TODAYS_FACTOR] = numbers[i + 1];
			counts.misses[POLICY_PROBATION][TODAYS_FACTOR] = numbers[i + 2];
			counts.real_hits = numbers[i] > 0 ? 100 : 0;
			counts.real_misses = round.probation ? numbers[i + 3] : numbers[i + 1];

			rounds++;
			if ((csb_judge(&judge, &round, &counts, true) == VERDICT_PAYS) != round.probation)
			{
				round.probation = !round.probation;
				appendStringInfo(result, "%d,", rounds);
			}
		}
	}
	PG_RETURN_TEXT_P(cstring_to_text(result->data));
}
