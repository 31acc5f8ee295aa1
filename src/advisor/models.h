/*-------------------------------------------------------------------------
 *
 * models.h
 *	  Models of pools of other sizes, under either policy.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_MODELS_H
#define CSB_MODELS_H

#include "advisor/events.h"

/* The pools that are considered, as multiples of the real one */
#define NUM_FACTORS		8
#define TODAYS_FACTOR	2		/* the index of 1 */
extern const double csb_size_factors[NUM_FACTORS];

typedef enum Policy
{
	POLICY_SERVER,
	POLICY_PROBATION,
} Policy;

#define NUM_POLICIES	(POLICY_PROBATION + 1)
#define NUM_MODELS		(NUM_POLICIES * NUM_FACTORS)

static inline int
model_number(Policy policy, int factor)
{
	return policy * NUM_FACTORS + factor;
}

/* What some events came to, counted in sampled pages */
typedef struct ModelCounts
{
	uint64		real_hits;
	uint64		real_misses;
	uint64		misses[NUM_POLICIES][NUM_FACTORS];

	/*
	 * Misses in the model with the real pool's size, and its policy at the
	 * time
	 */
	uint64		misses_as_run;

	/*
	 * Misses in a model that had never been full.  A real pool of its size
	 * might have held those pages from before we started.
	 */
	uint64		early_misses[NUM_FACTORS];

	/* Misses under probation before that had judged a pool's worth of pages */
	uint64		unsettled_misses[NUM_FACTORS];
} ModelCounts;

typedef struct Models Models;

extern Models *csb_create_models(int sample_size, double pages_per_sample);
extern void csb_run_models(Models *models, EventList *events, Policy in_use,
						   ModelCounts *counts);

#endif							/* CSB_MODELS_H */
