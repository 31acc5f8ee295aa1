/*-------------------------------------------------------------------------
 *
 * probation.h
 *	  Probation's shared memory, as the search uses it.
 *
 * The standings and fingerprints are read and written with no lock and no
 * atomic operation.  Two processes can overwrite each other's update, and a
 * buffer from the freelist or a ring gets a new page under its old standing.
 * Neither does more than misjudge one page: victims are taken by their
 * descriptors alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_PROBATION_H
#define CSB_PROBATION_H

#include "sweep/slots.h"

extern Evicted csb_evicted;

/* Is there an advisor, which wants our victims marked? */
extern bool csb_watched;

static inline PageId
page_in_buffer(BufferDesc *buf)
{
	return page_id(buffer_tag(buf));
}

/*
 * Return whether the search that is beginning is to use probation.
 */
static inline bool
search_uses_probation(void)
{
	return unlikely(pg_atomic_read_u32(&csb_shared->probation_switches) % 2 == 1);
}

/*
 * Record that a buffer was taken as a victim, however it was found.
 */
static inline void
note_victim(BufferDesc *buf, bool probation)
{
	volatile Standing *standing;
	bool		evicts;

	if (!probation && likely(!csb_watched))
		return;

	evicts = state_has_page(buffer_state(buf));
	if (probation && evicts)
		remember_evicted(&csb_evicted, page_in_buffer(buf));

	standing = &csb_standings[buffer_index(buf)];
	*standing = with_standing(*standing + GENERATION_ONE, first_standing(evicts));
}

#endif							/* CSB_PROBATION_H */
