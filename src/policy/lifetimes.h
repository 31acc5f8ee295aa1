/*-------------------------------------------------------------------------
 *
 * lifetimes.h
 *	  How probation learns for how long to keep each kind of page.
 *
 * A page's kind is its class, which is a hash of its relation and fork, and
 * its tier, which says how much it has been used.  A page that is wanted again
 * just before its eviction (a "rescue") or just after (a "return") lengthens
 * the lifetime of its kind, and each eviction shortens it.  So a kind gains
 * time if its pages are wanted again more often than the average.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_LIFETIMES_H
#define CSB_POLICY_LIFETIMES_H

#include <math.h>

/*
 * Tiers 1 to 3 are for pages that have been used again, and 0 for the others.
 * "Burst" is like 0, but for a new page that was used several times at once.
 * It tells a page that has just been filled from an old one that was read.
 */
#define TOP_TIER		3
#define TIER_BURST		4
#define NUM_TIERS		5
#define BURST_USAGE		3

#define NUM_CLASSES		1024

/* A lifetime is the logarithm of a number of passes, so steps are relative. */
#define SHORTEST_LIFE	1.0f
#define LONGEST_LIFE	7.0f

/* The size of the steps, for a pool's worth of misses */
#define LEARNING_RATE	2.5f

/*
 * The other classes move by this share of a class's step.  Otherwise each of
 * many partitions would have to learn by itself, from its few misses.
 */
#define COMMON_SHARE	0.3f

/* Most running means follow about the last quarter of a pool of misses. */
#define MEAN_RATE		4.0f

/* A reuse counts for more the rarer they are, but below these it is chance. */
#define RARE_RETURNS	0.15f
#define RARE_RESCUES	0.03f

/*
 * Only the ratios of lifetimes decide what is evicted.  So whatever a reuse
 * adds is a debt, which the evictions of the next 32nd of a pool pay off.  They
 * must be that prompt, since a queue loses hits if its lifetime wanders.
 */
#define PAYMENT_RATE	32.0f

/*
 * If all lifetimes grew, the hand would merely go round faster, so evictions
 * gently steer towards searches of this many ticks.
 */
#define USUAL_TICKS		12.0f
#define STEERING		0.4f

/* A limit for running means, which unlocked updates can garble */
#define MAX_MEAN		256.0f

/* See check_for_new_load(). */
#define SURGE_RETURNS	0.25f	/* the least returns for each eviction */
#define SURGE_FACTOR	2.0f	/* and the least multiple of the usual rate */
#define SURGE_RATE		16.0f	/* measured over a 16th of a pool, */
#define MAX_SURGE_SHARE 0.008f	/* or 125 evictions if that is more */
#define USUAL_RATE		0.5f	/* the usual rate is over two pools */
#define CALM			6.0f	/* in pools of misses */
#define RESTART_BOOST	2.0f	/* added to all lifetimes */

typedef struct PageClass
{
	float		life[NUM_TIERS];	/* to be added to the common part */
	uint32		protected_fork; /* see protect_fork() */
	uint32		kept_until;		/* a pass */
	uint64		protected_until;	/* by LifetimeTable.misses */
	uint64		last_look;		/* likewise */
} PageClass;

/* All that probation has learnt */
typedef struct LifetimeTable
{
	uint64		misses;			/* the sampled ones; too wide to wrap */
	uint32		pass;			/* of the last of them */
	uint64		last_surge;		/* by misses */

	/* Running means; the first five are for each eviction */
	float		returns;
	float		rescues;
	float		payment;
	float		recent_unused;	/* returns of pages that were never hit */
	float		usual_unused;	/* the same, over a longer time */
	float		ticks;			/* for each search */

	float		life[NUM_TIERS];	/* the part that all classes share */
	PageClass	classes[NUM_CLASSES];
} LifetimeTable;

typedef struct Learner
{
	volatile LifetimeTable *table;
	float		weight;			/* a sampled page's share of the pool */
} Learner;

static inline bool
is_unused_tier(int tier)
{
	return tier == 0 || tier == TIER_BURST;
}

/* Keep a number within bounds.  A NaN becomes the lower one. */
static inline float
clamp_between(float value, float low, float high)
{
	return Min(value > low ? value : low, high);
}

static inline float
clamp_life(float life)
{
	return clamp_between(life, SHORTEST_LIFE, LONGEST_LIFE);
}

static inline float
life_of(const Learner *learner, volatile PageClass *class, int tier)
{
	return clamp_life(learner->table->life[tier] + class->life[tier]);
}

/* This is also the number of passes that a pool of misses takes. */
static inline float
mean_ticks(const Learner *learner)
{
	return clamp_between(learner->table->ticks, 1, MAX_MEAN);
}

static inline float
pools_since(const Learner *learner, uint64 misses)
{
	return (int64) (learner->table->misses - misses) * learner->weight;
}

/*
 * Give all classes lifetimes in about the proportions of the server's rule,
 * where a new page gets two passes, and a first hit earns it only one more.
 */
static inline void
reset_lifetimes(volatile LifetimeTable *table, float boost)
{
	static const float first_life[NUM_TIERS] = {3.7f, 2.8f, 4, 4.3f, 3.7f};

	for (int tier = 0; tier < NUM_TIERS; tier++)
	{
		table->life[tier] = first_life[tier] + boost;
		for (int i = 0; i < NUM_CLASSES; i++)
			table->classes[i].life[tier] = 0;
	}
}

/* Start so late that no class seems to have been used or scanned lately. */
static inline void
init_learner(Learner *learner, LifetimeTable *table, int sampled)
{
	learner->table = table;
	learner->weight = 1.0f / sampled;
	table->misses = table->last_surge = PG_UINT32_MAX;
	table->returns = table->rescues = table->usual_unused = 0.1f;
	table->ticks = USUAL_TICKS;
	reset_lifetimes(table, 0);
}

/* The step is what a whole pool's worth of such events would add. */
static inline void
adjust_life(const Learner *learner, volatile PageClass *class, int tier,
			float step)
{
	volatile float *common = &learner->table->life[tier];
	float		change = step * LEARNING_RATE * learner->weight;
	float		life = clamp_life(life_of(learner, class, tier) + change);
	float		shared = clamp_life(*common + change * COMMON_SHARE);

	*common = shared;
	class->life[tier] = life - shared;
}

/*
 * A running mean gains a share at each event, and loses that share of itself at
 * each eviction.  It stops short of the denormal numbers, which can be slow.
 */
static inline float
raise_mean(volatile float *mean, float share)
{
	return *mean = clamp_between(*mean + share, share, MAX_MEAN);
}

static inline void
age_mean(volatile float *mean, float share)
{
	*mean = clamp_between(*mean * (1 - share), 1e-6f, MAX_MEAN);
}

/*
 * Count the return of a page that was never hit, and start again if the load
 * has changed.
 *
 * Small steps cannot follow a sudden change.  New pages are then evicted before
 * their second use, while the old hot pages rest on.  The sign is a surge in
 * such returns, of a kind whose lifetime is below the average.  But real loads
 * also have many surges that soon pass, and starting again at each would cost
 * half of the saving.  So we believe only one that follows a long calm.  The
 * boost speeds up the hand, so that the rests that are under way end soon.
 */
static inline void
check_for_new_load(const Learner *learner, float life)
{
	volatile LifetimeTable *table = learner->table;
	float		share = Min(SURGE_RATE * learner->weight, MAX_SURGE_SHARE);
	float		recent = raise_mean(&table->recent_unused, share);
	float		usual = raise_mean(&table->usual_unused,
								   USUAL_RATE * learner->weight);

	if (recent > Max(SURGE_RETURNS, SURGE_FACTOR * usual) &&
		life < log2f(mean_ticks(learner)) - 0.5f)
	{
		if (pools_since(learner, table->last_surge) > CALM)
			reset_lifetimes(table, RESTART_BOOST);
		table->last_surge = table->misses;
	}
}

/* Learn from a rescue, or else from a return. */
static inline void
learn_from_reuse(const Learner *learner, volatile PageClass *class, int tier,
				 bool rescued)
{
	volatile LifetimeTable *table = learner->table;
	float		rate = raise_mean(rescued ? &table->rescues : &table->returns,
								  MEAN_RATE * learner->weight);
	float		step = 1 / Max(rate, rescued ? RARE_RESCUES : RARE_RETURNS);

	raise_mean(&table->payment, step * Min(PAYMENT_RATE * learner->weight, 1));
	adjust_life(learner, class, tier, step);
	if (!rescued && is_unused_tier(tier))
		check_for_new_load(learner, life_of(learner, class, tier));
}

/*
 * Learn from an eviction by a search of so many ticks.  We steer no harder for
 * searches of over twice the usual length.  Those come of a pool that is nearly
 * all hot, and only evicting hot pages could shorten them.
 */
static inline void
learn_from_eviction(const Learner *learner, volatile PageClass *class,
					int tier, uint64 search_ticks)
{
	volatile LifetimeTable *table = learner->table;
	float		weight = learner->weight;
	float		payment = clamp_between(table->payment, 0, MAX_MEAN);
	float		ticks = mean_ticks(learner);
	float		steering = STEERING * log2f(Min(ticks / USUAL_TICKS, 2));

	adjust_life(learner, class, tier, -payment - steering);

	ticks += MEAN_RATE * weight * (Min(search_ticks, 4 * MAX_MEAN) - ticks);
	table->ticks = ticks;
	age_mean(&table->payment, Min(PAYMENT_RATE * weight, 1));
	age_mean(&table->returns, MEAN_RATE * weight);
	age_mean(&table->rescues, MEAN_RATE * weight);
	if (is_unused_tier(tier))
	{
		age_mean(&table->recent_unused,
				 Min(SURGE_RATE * weight, MAX_SURGE_SHARE));
		age_mean(&table->usual_unused, USUAL_RATE * weight);
	}
}

#endif							/* CSB_POLICY_LIFETIMES_H */
