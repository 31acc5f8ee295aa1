/*-------------------------------------------------------------------------
 *
 * marks.h
 *	  Leaving marks for the advisor, if there is one.
 *
 * A mark is written with no lock.  If two processes have ticks for the same
 * buffer at once, one update can be lost, and the advisor misjudges one page.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_MARKS_H
#define CSB_MARKS_H

#include "sweep/sweep.h"

static inline void
mark_victim(BufferDesc *buf)
{
	if (unlikely(csb_marks != NULL))
	{
		SweepMark	mark = {.generation = csb_marks[buffer_index(buf)].generation + 1};

		csb_marks[buffer_index(buf)] = mark;
	}
}

/* The advisor relies on this being called after the count has been lowered. */
static inline void
mark_removed(BufferDesc *buf, int amount)
{
	if (csb_marks != NULL)
		csb_marks[buffer_index(buf)].removed += amount;
}

#endif							/* CSB_MARKS_H */
