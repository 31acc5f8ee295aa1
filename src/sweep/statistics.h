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

extern void csb_count_stall(void);
extern BufferDesc *csb_count_longest_search(uint64 ticks, BufferDesc *victim);

/*
 * Count a search.  Like the server, we count an allocation even if the search
 * found no victim.
 *
 * The victim is passed through, so that a search can end by jumping to
 * csb_count_longest_search(), and need save no register for it.
 */
static inline BufferDesc *
count_search(SweepSlot *slot, uint64 ticks, BufferDesc *victim)
{
	slot_count(slot, COUNT_ALLOCATIONS, 1);
	slot_count(slot, COUNT_TICKS, ticks);
	if (unlikely(ticks > pg_atomic_read_u64(&csb_shared->longest_search)))
		return csb_count_longest_search(ticks, victim);
	return victim;
}

#endif							/* CSB_STATISTICS_H */
