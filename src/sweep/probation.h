/*-------------------------------------------------------------------------
 *
 * probation.h
 *	  Applying probation's rule to the real pool.
 *
 * policy/ has the rule, and says why its memory needs no lock.  A buffer that
 * comes from the freelist, or that a ring reuses, gets a new page under its old
 * note.  That does no more than misjudge one page: victims are taken by their
 * descriptors alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_PROBATION_H
#define CSB_PROBATION_H

#include "sweep/slots.h"

/*
 * Whether probation is in use, and how it counts passes, in one word so that
 * the two are read together.
 *
 * The high bits count the switches, and so are odd while it is in use.  Its
 * count of passes stands still while it is not, or after a switch nothing might
 * be due for up to 255 passes.  So the low byte is what to add to the hand's
 * count of passes, or while probation is not in use, where its count stopped.
 */
typedef uint32 ProbationState;

#define ONE_SWITCH		0x100

static inline ProbationState
probation_state(void)
{
	return pg_atomic_read_u32(&csb_shared->probation);
}

static inline bool
probation_is_on(ProbationState state)
{
	return (state & ONE_SWITCH) != 0;
}

extern void csb_follow_probation(ProbationState state);
extern void csb_prefetch_due(int first, int count, uint32 pass);
extern int	csb_count_not_due(int first, int count, uint32 pass);
extern TickAction csb_look_on_probation(BufferDesc *buf, BufferState state,
										uint32 pass, uint64 ticks);
extern void csb_admit_on_probation(BufferDesc *buf, uint32 pass);
extern int	csb_heat_on_probation(int buf_id, int usage);

#endif							/* CSB_PROBATION_H */
