/*-------------------------------------------------------------------------
 *
 * sample.h
 *	  The buffers that hold sampled pages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SAMPLE_H
#define CSB_SAMPLE_H

#include "advisor/events.h"
#include "buffer.h"

/* The ticks of a hand from "from" up to, but not including, "to" */
typedef struct Travel
{
	uint64		from;
	uint64		to;
} Travel;

/* How the usage counts have been aged since the last look */
typedef struct Ageing
{
	Travel		server;
	Travel		ours;
	bool		probation;		/* was it in use? */
	bool		policy_changed; /* if so, this look can tell no hits */
} Ageing;

typedef struct Sample Sample;

extern Sample *csb_create_sample(int size);
extern bool csb_is_sampled(const Sample *sample, PageTag tag);
extern int	csb_count_uses(Sample *sample, PageId page, int hits, int usage);
extern void csb_add_to_sample(Sample *sample, int buf_id, PageId page, int usage,
							  Standing standing, bool tick_to_come);
extern int	csb_look_at_sample(Sample *sample, const Ageing *ageing, EventList *events);
extern void csb_return_counts(Sample *sample);

#endif							/* CSB_SAMPLE_H */
