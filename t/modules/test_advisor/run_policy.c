/*-------------------------------------------------------------------------
 *
 * run_policy.c
 *	  Put probation's rule in states that no load could reach in a test.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "policy/looks.h"

/*
 * Fork 1 is scanned in a pool of 1,000 buffers, and then come so many misses and
 * passes.  Does a page of the given fork rest on, though it has had no hit?
 */
PG_FUNCTION_INFO_V1(is_kept_after);
Datum
is_kept_after(PG_FUNCTION_ARGS)
{
	Probation	probation;
	PageId		page = {PG_GETARG_INT32(0), 0};
	PageNote	note = {.stage = STAGE_RESTING};

	init_probation(&probation, palloc0(probation_memory_size(1000)), 1000);
	note_ring_scan(&probation, 1);
	probation.learner.table->misses += PG_GETARG_INT64(1);
	PG_RETURN_BOOL(age_on_probation(&probation, 0, note, page, 1, PG_GETARG_INT32(2)) > 0);
}
