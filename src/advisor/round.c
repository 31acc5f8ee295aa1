/*-------------------------------------------------------------------------
 *
 * round.c
 *	  One round of the worker's: from buffer descriptors to events.
 *
 * The watcher finds the pages that arrive, and the sample follows some of them
 * until they leave.  Neither calls the other; this file runs them in order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/sample.h"
#include "advisor/watcher.h"

struct Observer
{
	Watcher    *watcher;
	Sample	   *sample;
	Round		round;
};

/*
 * Create an observer.  It knows no page yet, so its first round should patrol
 * the whole pool.  About sample_size pages of a full pool are sampled.
 */
Observer *
csb_create_observer(int sample_size)
{
	Observer   *observer = palloc0(sizeof(Observer));

	observer->watcher = csb_create_watcher(sample_size);
	observer->sample = csb_create_sample(sample_size);
	observer->round.events.capacity = sample_size;
	observer->round.events.items = palloc(sample_size * sizeof(PageEvent));

	return observer;
}

/*
 * Find out what has happened since the last round, patrolling at least so many
 * buffers.  The result is valid until the next call.
 */
Round *
csb_make_round(Observer *observer, int least_patrol)
{
	Round	   *round = &observer->round;
	EventList	events = round->events;
	const ArrivalList *arrivals;
	Ageing		ageing;

	list_free_deep(round->scans);
	memset(round, 0, sizeof(Round));
	round->events = events;
	round->events.count = 0;
	round->sample = observer->sample;

	ageing = csb_read_hands(observer->watcher, round);

	/*
	 * The pages that we know come first, so that one which was dropped and
	 * has come back is reported in that order.
	 */
	round->dropped = csb_check_sample(observer->sample, &ageing, &round->events);

	arrivals = csb_find_arrivals(observer->watcher, round, least_patrol);
	csb_add_to_sample(observer->sample, arrivals, &round->events);

	return round;
}

/*
 * Leave the pool as it would be without us.
 */
void
csb_stop_observing(Observer *observer)
{
	csb_return_counts(observer->sample);
}
