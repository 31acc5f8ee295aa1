/*-------------------------------------------------------------------------
 *
 * statistics.h
 *	  Counting searches.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_STATISTICS_H
#define CSB_STATISTICS_H

#include "sweep/slots.h"

/* A search that takes more ticks than this counts in "long_sweeps". */
#define LONG_SEARCH_TICKS	1024

extern void csb_count_long_search(SweepSlot *slot, uint64 ticks);

/*
 * Count a search.  Like the server, we count an allocation even if the search
 * found no victim.
 */
static inline void
count_search(SweepSlot *slot, uint64 ticks)
{
	slot_count(slot, COUNT_ALLOCATIONS, 1);
	slot_count(slot, COUNT_TICKS, ticks);
	if (unlikely(ticks > LONG_SEARCH_TICKS ||
				 ticks > pg_atomic_read_u64(&csb_shared->longest_search)))
		csb_count_long_search(slot, ticks);
}

#endif							/* CSB_STATISTICS_H */
