/*-------------------------------------------------------------------------
 *
 * advisor.h
 *	  What the three parts of the advisor know of each other.
 *
 * watcher.c finds out which pages are used, estimator.c judges which of them a
 * larger pool would have held, and advisor.c runs both in a worker.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ADVISOR_H
#define CSB_ADVISOR_H

#include "miscadmin.h"

/* The larger pools that are considered, as multiples of the real one */
#define NUM_FACTORS		5
extern const double csb_size_factors[NUM_FACTORS];

/*
 * About so many of the pool's pages are followed, or all of a small pool's.
 * The worker's CPU time grows with their share.
 */
#define SAMPLE_SIZE		Min(NBuffers, Max(2048, Min(NBuffers / 32, 8192)))

/* What the advisor has seen in some period */
typedef struct Tally
{
	uint64		misses;			/* of sampled pages */
	uint64		avoidable[NUM_FACTORS]; /* those that each pool would have
										 * held */
	uint64		early_misses;	/* of pages that may have been used before we
								 * started */
	uint64		ticks_followed;
	uint64		ticks_missed;
	uint64		longest_sweep;	/* of the server's hand without an eviction */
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
extern int	csb_page_used(Estimator *estimator, uint32 key, int times);
extern bool csb_still_learning(const Estimator *estimator);
extern void csb_page_dropped(Estimator *estimator, uint32 key);

/* watcher.c */
extern uint64 csb_read_whole_pool(void);
extern double csb_poll_pool(Tally *tally);

#endif							/* CSB_ADVISOR_H */
