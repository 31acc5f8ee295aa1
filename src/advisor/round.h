/*-------------------------------------------------------------------------
 *
 * round.h
 *	  What the worker learns of the pool each time that it wakes up.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ROUND_H
#define CSB_ROUND_H

#include "advisor/events.h"

/* The ticks of a hand from "from" up to, but not including, "to" */
typedef struct Travel
{
	uint64		from;
	uint64		to;
} Travel;

/* A page that was seen in a ring.  A round keeps only its first few. */
typedef struct RingSighting
{
	RelationFile relation;
	uint32		block;
	bool		dirty;
} RingSighting;

#define MAX_RING_SIGHTINGS	1024

/* What has happened in the pool since the last round */
typedef struct Round
{
	EventList	events;
	bool		probation;		/* was it in use? */
	uint64		misses;			/* pages brought in, sampled or not, other
								 * than by reusing a ring's buffer */
	uint64		unseen_misses;	/* about how many more came and went */
	uint64		ring_pages;		/* those that we happened to see in rings */
	int			dropped;		/* sampled pages */
	uint64		ticks;			/* of both hands */
	uint64		hands;			/* the sum of their counts, as we began */

	/* The searches of the server's own sweep */
	Travel		longest_search;
	int			stalls;

	/* This must be last, as it is not cleared. */
	RingSighting ring_sightings[MAX_RING_SIGHTINGS];
} Round;

typedef struct Observer Observer;

extern Observer *csb_create_observer(int sample_size);
extern Round *csb_make_round(Observer *observer, int least_patrol);
extern void csb_stop_observing(Observer *observer);

#endif							/* CSB_ROUND_H */
