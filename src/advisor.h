/*-------------------------------------------------------------------------
 *
 * advisor.h
 *	  What the three parts of the advisor know of each other.
 *
 * watcher.c finds the pages that come and go, estimator.c judges which of them
 * a larger pool would have kept, and advisor.c runs both in a worker.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ADVISOR_H
#define CSB_ADVISOR_H

#include "miscadmin.h"

/* The larger pools that are considered, as multiples of the real one */
#define NUM_FACTORS		5
extern const double csb_size_factors[NUM_FACTORS];

/* About so many of the pool's pages are followed, or all of a small pool's. */
#define SAMPLE_SIZE		Min(NBuffers, 8192)

/* What the advisor has seen in some period */
typedef struct Tally
{
	/* Sampled misses, by the least pool that would have avoided them, or none */
	uint64		misses[NUM_FACTORS + 1];
	uint64		ticks_followed;
	uint64		ticks_missed;
	uint64		longest_sweep;	/* of the server's own, at least */
} Tally;

/* advisor.c */
extern void csb_register_advisor(void);
extern void csb_request_advisor_shared(void);
extern void csb_create_advisor_shared(void);
extern bool csb_read_tally(Tally *tally, bool *running);
extern void csb_reset_tally(void);
extern void csb_advisor_interrupts(void);

/* estimator.c */
typedef struct Estimator Estimator;

extern Estimator *csb_create_estimator(int sample_size);
extern int	csb_page_arrives(Estimator *estimator, uint32 key);
extern void csb_page_leaves(Estimator *estimator, uint32 key, bool evicted);

/* watcher.c */
extern uint64 csb_read_whole_pool(void);
extern double csb_poll_pool(Tally *tally);

#endif							/* CSB_ADVISOR_H */
