/*-------------------------------------------------------------------------
 *
 * mapping.h
 *	  Mapping the memory of a process's next victims ahead of time.
 *
 * Each process has page tables of its own.  The first time that it reads a
 * page into a buffer, the kernel's copy takes a write fault for each 4 kB of
 * that buffer, and in a new session those are a large part of a miss.  Linux
 * answers a read fault differently: it maps all of the surrounding 64 kB that
 * is in memory, and in shared memory it maps it writable.  So we read from a
 * victim's page just before we take it.  That costs one fault where there
 * would have been up to sixteen, because the neighbors are likely to be among
 * this process's next victims, and all the more so if it holds a batch.
 *
 * We map around victims only.  Mapping a whole batch when it is claimed is no
 * faster, and makes a long search pay for the hot buffers that it passes over.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_MAPPING_H
#define CSB_MAPPING_H

#include "sweep/sweep.h"

/*
 * A process stops once its victims would have filled the pool this many times.
 * Nearly all that it will ever use is mapped by then, and the read would only
 * be a cache miss.
 */
#define POOLS_TO_MAP		3

/* For how many more victims this process maps ahead */
extern CSB_LOCAL int64 csb_victims_to_map;

/*
 * Like buffer_try_take(), but map the buffer's memory first.  It has to be
 * first, since up to 18 we would otherwise take the page fault while holding
 * the header's spinlock.  For the same reason we map the buffer's mark, which
 * the search writes under that lock.
 *
 * We leave out empty buffers.  One that has never had a page has no memory
 * yet, and reading it would allocate that on our NUMA node.
 */
static pg_attribute_always_inline bool
try_take_victim(BufferDesc *buf, BufferState state)
{
	if (unlikely(csb_victims_to_map > 0))
	{
		csb_victims_to_map--;
		(void) mark_of(buffer_index(buf));
		if (state_has_page(state))
			buffer_touch_page(buf);
	}
	return buffer_try_take(buf, state);
}

#endif							/* CSB_MAPPING_H */
