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
#include "nodes/pg_list.h"
#include "port/pg_bitutils.h"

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

/* A set of models has a bit for each. */
#define ALL_MODELS		((1 << NUM_MODELS) - 1)

static inline uint16
models_of_size(int factor)
{
	return 1 << model_number(POLICY_SERVER, factor) |
		1 << model_number(POLICY_PROBATION, factor);
}

/* A scan of a whole table, for the models to replay */
typedef struct ScanEvent
{
	PageTag		tag;			/* of the table's first page */
	uint32		blocks;
	uint16		with_ring;		/* the models that give it a ring */
	double		ring_size[NUM_FACTORS]; /* of all its rings, in sampled pages */
	int			resident;		/* its sampled pages in the real pool */

	/* The results, in sampled pages */
	uint32		pages;
	uint32		real_ring_misses;
	uint32		misses[NUM_MODELS];
} ScanEvent;

static inline bool
had_real_ring(const ScanEvent *scan)
{
	return (scan->with_ring & models_of_size(TODAYS_FACTOR)) != 0;
}

/* Loop over the numbers of a set of models. */
#define foreach_model(number, set) \
	for (int number, left_ = (set); \
		 left_ != 0 && (number = pg_rightmost_one_pos32(left_), true); \
		 left_ &= left_ - 1)

/* The hits and misses that some events caused, counted in sampled pages */
typedef struct ModelCounts
{
	uint64		real_hits;
	uint64		real_misses;	/* those that took a buffer from the pool */
	uint64		real_ring_misses;	/* those of scans, that reused a ring's */
	uint64		misses[NUM_POLICIES][NUM_FACTORS];	/* of both kinds */
	uint64		scan_misses[NUM_POLICIES][NUM_FACTORS]; /* by replayed scans */

	/*
	 * Misses in the model of the real pool, which the others are compared
	 * with.  It has today's size, and the policy that was in use.
	 */
	uint64		baseline_misses;

	/*
	 * Misses by scans that real probation made beyond its model's.  They are
	 * charged to that model too; see csb_replay_scan().
	 */
	uint64		excess_scan_misses;

	/* Scans' hits under probation, on tables that nearly fill a smaller model */
	uint64		tight_scan_hits[TODAYS_FACTOR];

	/*
	 * Misses in a model that had never been full.  A real pool of its size
	 * might have held those pages from before we started.
	 */
	uint64		warm_up_misses[NUM_FACTORS];

	/* Misses in a model of probation that has yet to evict a whole pool */
	uint64		probation_warm_up[NUM_FACTORS];
} ModelCounts;

typedef struct Models Models;

extern Models *csb_create_models(int sample_size);
extern void csb_run_models(Models *models, EventList *events, Policy in_use,
						   ModelCounts *counts);
extern void csb_replay_scan(Models *models, ScanEvent *scan, Policy in_use,
							ModelCounts *counts);
extern double csb_model_passes(const Models *models);

#endif							/* CSB_MODELS_H */
