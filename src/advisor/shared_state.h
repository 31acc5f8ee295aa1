/*-------------------------------------------------------------------------
 *
 * shared_state.h
 *	  The shared memory in which the worker posts its results.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SHARED_STATE_H
#define CSB_SHARED_STATE_H

#include "advisor/advisor.h"
#include "storage/latch.h"
#include "storage/spin.h"

typedef struct AdvisorShared
{
	slock_t		mutex;

	/* The worker */
	bool		has_started;	/* has it ever begun to watch? */
	Latch	   *latch;			/* NULL unless it is watching now */
	TimestampTz last_round;
	uint64		hands;			/* the sum of their counts at its last round */
	uint64		statistics_readings;	/* how often it has read them */

	/* The forecast */
	uint32		resets;
	Totals		totals;
	IoCounts	last_io;		/* the reading that the totals are up to */

	/* The searches of the server's own sweep, from the given tick on */
	SearchRecord searches;
	uint64		searches_from;
} AdvisorShared;

extern void csb_worker_is_watching(bool watching);
extern bool csb_worker_has_started(void);
extern uint32 csb_fetch_totals(Totals *totals, IoCounts *last_io);
extern void csb_post_totals(uint32 resets, const Totals *totals, const IoCounts *last_io);
extern void csb_post_round(const Round *round, bool read_statistics);

#endif							/* CSB_SHARED_STATE_H */
