/*-------------------------------------------------------------------------
 *
 * shared_state.h
 *	  The shared memory in which the worker posts its results.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SHARED_STATE_H
#define CSB_SHARED_STATE_H

#include <time.h>

#include "advisor/advisor.h"
#include "storage/latch.h"
#include "storage/lwlock.h"

typedef struct AdvisorShared
{
	LWLock	   *lock;

	/* The worker */
	bool		has_started;	/* has it ever begun to watch? */
	Latch	   *latch;			/* NULL unless it is watching now */
	double		last_round;
	uint64		hands;			/* the sum of their counts at its last round */
	double		turnover;		/* csb_probation_turnover(), likewise */
	uint64		statistics_readings;	/* how often it has read them */

	/* The forecast */
	uint32		resets;
	TimestampTz since;
	Totals		totals;
	int64		reads[NUM_POLICIES][NUM_FACTORS];	/* these never fall */
	RelationTable relations;

	/* The searches of the server's own sweep, from the given tick on */
	SearchRecord searches;
	uint64		searches_from;

	/* The readings that the totals and the history are up to */
	IoCounts	last_io;
	HandReading last_hands;
	UnreportedScans unreported_scans;

	History		history;
} AdvisorShared;

/* The clock of the worker and the history, which nobody can set */
static inline double
monotonic_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

extern void csb_worker_is_watching(bool watching);
extern bool csb_worker_has_started(void);
extern uint32 csb_count_resets(void);
extern double csb_post_round(const Round *round, bool counted, uint32 resets,
							 Totals *totals, const IoCounts *io);

#endif							/* CSB_SHARED_STATE_H */
