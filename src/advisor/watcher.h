/*-------------------------------------------------------------------------
 *
 * watcher.h
 *	  Turning the changes of buffer descriptors into events.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_WATCHER_H
#define CSB_WATCHER_H

#include "advisor/sample.h"

/* What has happened in the pool between two looks */
typedef struct Look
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
} Look;

typedef struct Watcher Watcher;

extern Watcher *csb_create_watcher(int sample_size);
extern const Look *csb_look(Watcher *watcher, int least_patrol);
extern void csb_stop_watching(Watcher *watcher);

#endif							/* CSB_WATCHER_H */
