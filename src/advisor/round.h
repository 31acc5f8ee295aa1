/*-------------------------------------------------------------------------
 *
 * round.h
 *	  What the worker learns of the pool each time that it wakes up.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ROUND_H
#define CSB_ROUND_H

#include "advisor/models.h"

/* The ticks of a hand from "from" up to, but not including, "to" */
typedef struct Travel
{
	uint64		from;
	uint64		to;
} Travel;

/* What has happened in the pool since the last round */
typedef struct Round
{
	const struct Sample *sample;	/* the sampled pages that it has now */
	EventList	events;
	List	   *scans;			/* a ScanEvent for each that has ended */
	uint64		lost_scans;		/* those that overflowed their queue */
	uint64		cut_short_pages;	/* used by ring scans that did not end */
	bool		probation;		/* was it in use? */
	uint64		misses;			/* pages brought in, sampled or not, other
								 * than by reusing a ring's buffer */
	uint64		unseen_misses;	/* about how many more came and went */
	uint64		ring_pages;		/* those that we saw reuse a ring's buffer */
	int			dropped;		/* sampled pages that were dropped */
	uint64		ticks;			/* of both hands */
	uint64		hands;			/* the sum of their counts, as we began */
	double		model_passes;	/* see csb_model_passes() */

	/* The searches of the server's own sweep */
	Travel		longest_search;
	int			stalls;
} Round;

typedef struct Observer Observer;

extern Observer *csb_create_observer(int sample_size);
extern Round *csb_make_round(Observer *observer, int least_patrol);
extern void csb_stop_observing(Observer *observer);

#endif							/* CSB_ROUND_H */
