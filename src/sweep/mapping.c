/*-------------------------------------------------------------------------
 *
 * mapping.c
 *	  Deciding whether processes map their victims' memory ahead.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "numa/placement.h"
#include "sweep/mapping.h"
#include "sweep/sweep.h"

/* How much the kernel maps at a read fault, by default */
#define FAULT_AROUND_BYTES	(64 * 1024)

int64		csb_victims_to_map = 0;

/*
 * Give every future process its allowance, which it inherits from the
 * postmaster.  On huge pages any fault maps more than a read of ours would.
 */
void
csb_plan_mapping(void)
{
	csb_victims_to_map = csb_pool_page_size() < FAULT_AROUND_BYTES ?
		(int64) POOLS_TO_MAP * NBuffers : 0;
}
