/*-------------------------------------------------------------------------
 *
 * watcher.h
 *	  Seeing pages arrive, by following the hands.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_WATCHER_H
#define CSB_WATCHER_H

#include "advisor/round.h"
#include "sweep/sweep.h"

/* How the usage counts have been aged since the last round */
typedef struct Ageing
{
	Travel		server;
	Travel		ours;
	bool		probation;		/* was it in use? */
	bool		policy_changed; /* since the last round; if so, the counts
								 * cannot be compared, and show no hits */
} Ageing;

/* A sampled page that has been found in a buffer for the first time */
typedef struct Arrival
{
	PageId		page;
	RelationFile relation;
	int			buf_id;
	uint8		usage;
	uint8		uses;			/* that count, and what probation took off it */
	SweepMark	mark;
	bool		by_ring;		/* did it reuse a ring's buffer? */
	bool		tick_to_come;	/* is the tick that chose the buffer yet to be
								 * reported? */
} Arrival;

typedef struct ArrivalList
{
	Arrival    *items;
	int			count;
	int			capacity;
} ArrivalList;

typedef struct Watcher Watcher;

extern Watcher *csb_create_watcher(int sample_size);
extern Ageing csb_read_hands(Watcher *watcher, Round *round);
extern const ArrivalList *csb_find_arrivals(Watcher *watcher, Round *round, int least_patrol);

#endif							/* CSB_WATCHER_H */
