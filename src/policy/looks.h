/*-------------------------------------------------------------------------
 *
 * looks.h
 *	  What probation does when it looks at a buffer.
 *
 * Probation looks at a buffer only in the pass in which that is "due".  A page
 * that has been hit since the last look "rests" for as many passes as have
 * been learnt for its kind.  Its usage count is set to 1, so whatever is above
 * that later is hits.  A page that has not been hit gets a count of 0 for a
 * "last pass", in which the background writer cleans it, and is then evicted.
 *
 * In the real pool, all of probation's memory is read and written with no lock
 * and no atomic operation.  Every value in it must therefore be harmless, and
 * be put right in time.  That is why numbers are clamped as they are read.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_LOOKS_H
#define CSB_POLICY_LOOKS_H

#include "policy/lifetimes.h"
#include "policy/server.h"

/*
 * A scan through a ring raises a usage count only from 0 to 1, so we cannot see
 * its hits on a resting page, and a page that we evict does not get back in.
 * After such a scan we therefore keep the fork's pages for some passes, hit or
 * not.  A fork that has just come into use may be being loaded for a scan, and
 * must outlast the old hot pages, so it gets more.  Counting in passes limits
 * the harm: the more pages are kept, the sooner those passes are over.
 */
#define KEPT_AFTER_SCAN 30
#define KEPT_WHEN_NEW	64

/* In pools of misses: the server's lifetime of a new page, and a long time */
#define SERVERS_LIFE	0.9f
#define LONG_TIME		16.0f

/* To keep shared writes rare, we learn from a sample of this many pages. */
#define MAX_SAMPLED		16384

#define NUM_EPOCHS		4
#define TIER_MASK		7

/* Names a page, with a negligible chance that two share a name */
typedef struct PageId
{
	uint32		fork;			/* a hash of the relation and its fork */
	uint32		block;
} PageId;

typedef enum Stage
{
	STAGE_UNKNOWN,				/* we did not evict another page for it */
	STAGE_NEW,					/* it has not had a look yet */
	STAGE_RESTING,
	STAGE_LAST_PASS,
} Stage;

/* What probation knows about the page in a buffer */
typedef struct PageNote
{
	uint8		stage:2;		/* a Stage */
	uint8		tier:4;
	uint8		epoch:2;		/* an old note may be of a page that is gone */
} PageNote;

/* Where one pool's probation has its memory */
typedef struct Probation
{
	Learner		learner;
	uint32		size;			/* in buffers, and of each array */
	uint32		sample_rate;	/* how many pages in 2^16 are sampled */
	uint8		epoch;			/* counts the times that it was switched on */

	/* Fingerprints and tiers of evicted pages, each placed by its hash */
	volatile uint16 *evicted;

	/* The low byte of the pass in which to look at each buffer next */
	uint8	   *due;
	volatile PageNote *notes;
} Probation;

/* What follows from a page's name */
typedef struct PageTraits
{
	uint64		hash;
	volatile PageClass *class;
	volatile uint16 *evicted;	/* its entry in that array */
	uint16		fingerprint;	/* never 0; leaves room for a tier */
	bool		sampled;
} PageTraits;

static inline Size
probation_memory_size(int buffers)
{
	return sizeof(LifetimeTable) +
		buffers * (sizeof(uint16) + sizeof(uint8) + sizeof(PageNote));
}

/* Begin with nothing learnt, in zeroed memory of that size. */
static inline void
init_probation(Probation *probation, void *memory, int buffers)
{
	uint16	   *evicted = (uint16 *) ((LifetimeTable *) memory + 1);
	uint64		sampled = Min(buffers, MAX_SAMPLED);

	init_learner(&probation->learner, memory, sampled);
	probation->size = buffers;
	probation->sample_rate = Max((sampled << 16) / buffers, 1);
	probation->epoch = 0;
	probation->evicted = evicted;
	probation->due = (uint8 *) (evicted + buffers);
	probation->notes = (PageNote *) (probation->due + buffers);
}

static inline uint64
mix_bits(uint64 value)
{
	value *= UINT64CONST(0x9E3779B97F4A7C15);
	return (value ^ value >> 32) * UINT64CONST(0xBB67AE8584CAA73B);
}

static inline volatile PageClass *
class_of(const Probation *probation, uint32 fork)
{
	uint32		hash = mix_bits(fork) >> 32;

	return &probation->learner.table->classes[hash % NUM_CLASSES];
}

static inline PageTraits
traits_of(const Probation *probation, PageId page)
{
	uint64		hash = mix_bits((uint64) page.fork << 32 | page.block);
	PageTraits	traits = {
		.hash = hash,
		.class = class_of(probation, page.fork),
		.evicted = &probation->evicted[(hash >> 32) * probation->size >> 32],
		.fingerprint = (hash >> 16 & 0xFFF0) | (TIER_MASK + 1),
		.sampled = (uint16) (hash >> 4) < probation->sample_rate,
	};

	return traits;
}

/* Return a buffer's note.  One that is old or garbled says "unknown". */
static inline PageNote
read_note(const Probation *probation, int buffer)
{
	PageNote	note = probation->notes[buffer];
	PageNote	unknown = {STAGE_UNKNOWN};

	if (note.epoch != probation->epoch || note.tier >= NUM_TIERS)
		return unknown;
	return note;
}

static inline void
write_note(const Probation *probation, int buffer, Stage stage, int tier,
		   uint8 due)
{
	PageNote	note = {stage, tier, probation->epoch};

	probation->notes[buffer] = note;
	probation->due[buffer] = due;
}

static inline int
hits_since_look(PageNote note, int usage)
{
	return note.stage == STAGE_LAST_PASS ? usage : usage - 1;
}

/* How many of these buffers come before one that is due in the given pass? */
static inline int
count_not_due(const Probation *probation, int first, int count, uint32 pass)
{
	const uint8 *found = memchr(probation->due + first, (uint8) pass, count);

	return found != NULL ? found - (probation->due + first) : count;
}

/*
 * For so many pools of misses, give a fork's pages at least the server's
 * lifetime.  For so many passes of that time, evict none of them.
 */
static inline void
protect_fork(const Probation *probation, uint32 fork, float pools, int passes)
{
	volatile PageClass *class = class_of(probation, fork);
	int			misses = pools / probation->learner.weight;

	class->protected_fork = fork;
	class->protected_until = probation->learner.table->misses + misses;
	class->kept_until = probation->learner.table->pass + passes;
}

/* Record that a fork has been scanned to its end through a ring. */
static inline void
note_ring_scan(const Probation *probation, uint32 fork)
{
	protect_fork(probation, fork, LONG_TIME, KEPT_AFTER_SCAN);
}

/* A protection that would end far in the future has been garbled. */
static inline bool
is_protected(const Probation *probation, uint32 fork)
{
	volatile PageClass *class = class_of(probation, fork);
	float		left = -pools_since(&probation->learner,
									class->protected_until);

	return class->protected_fork == fork && left > 0 && left < 2 * LONG_TIME;
}

/* Return the tier of a new page, and learn from it if it is a return. */
static inline int
first_tier(const Probation *probation, const PageTraits *page, int usage)
{
	uint16		entry = *page->evicted;
	int			former = Min(entry & TIER_MASK, TIER_BURST);

	if ((entry & ~TIER_MASK) != page->fingerprint)
		return usage >= BURST_USAGE ? TIER_BURST : 0;

	*page->evicted = 0;
	if (page->sampled)
		learn_from_reuse(&probation->learner, page->class, former, false);
	return former == TIER_BURST ? 1 : Min(former + 1, TOP_TIER);
}

/*
 * Decide what becomes of a page that is due in the given pass, and for which
 * tick_action() said TICK_AGE.  Returns its next usage count, which is 0 or 1.
 */
static inline int
age_on_probation(const Probation *probation, int buffer, PageNote note,
				 PageId id, int usage, uint32 pass)
{
	const Learner *learner = &probation->learner;
	PageTraits	page = traits_of(probation, id);
	int			hits = hits_since_look(note, usage);
	int			tier = note.tier;
	float		chance = (float) (mix_bits(page.hash + pass) >> 40) / (1 << 24);
	float		rest;
	int			passes;

	if (page.sampled)
	{
		if (note.stage == STAGE_NEW && !is_protected(probation, id.fork) &&
			pools_since(learner, page.class->last_look) > LONG_TIME)
			protect_fork(probation, id.fork, SERVERS_LIFE, KEPT_WHEN_NEW);
		page.class->last_look = learner->table->misses;
	}

	if (note.stage == STAGE_UNKNOWN)
		tier = usage == MAX_USAGE ? TOP_TIER : Min(usage - 1, 2);
	else if (note.stage == STAGE_NEW)
		tier = first_tier(probation, &page, usage);
	else if (hits > 0)
	{
		if (note.stage == STAGE_LAST_PASS && page.sampled)
			learn_from_reuse(learner, page.class, tier, true);

		/* Several hits are worth one tier more, and so is a high tier. */
		tier = 1 + (hits > 1) + (tier == 2 || tier == TOP_TIER);
	}
	else if (!is_protected(probation, id.fork) ||
			 page.class->kept_until - pass > KEPT_WHEN_NEW)
	{
		write_note(probation, buffer, STAGE_LAST_PASS, tier, pass + 1);
		return 0;
	}

	/* A lifetime includes a first and a last pass. */
	rest = exp2f(life_of(learner, page.class, tier)) - 2;
	if (is_protected(probation, id.fork))
		rest = Max(rest, Min(SERVERS_LIFE * mean_ticks(learner),
							 KEPT_AFTER_SCAN));

	/*
	 * All pages are unknown at first, and must not all come due together. The
	 * pool was filled in order, so let those at its start mostly go first.
	 */
	if (note.stage == STAGE_UNKNOWN)
		rest *= 0.5f + (2.0f * buffer / probation->size + chance) / 3;

	/* Round at random, so that small changes of a short rest have an effect. */
	passes = (int) (rest + chance);
	write_note(probation, buffer, passes > 0 ? STAGE_RESTING : STAGE_LAST_PASS,
			   tier, pass + Max(passes, 1));
	return passes > 0 ? 1 : 0;
}

/*
 * Record that a page is being evicted, by a search of so many ticks.  Only one
 * that has had its last pass says anything about its lifetime.
 */
static inline void
evict_on_probation(const Probation *probation, PageNote note, PageId id,
				   uint64 ticks)
{
	PageTraits	page = traits_of(probation, id);

	if (note.stage != STAGE_LAST_PASS)
		return;

	*page.evicted = page.fingerprint | note.tier;
	if (page.sampled)
		learn_from_eviction(&probation->learner, page.class, note.tier, ticks);
}

/*
 * Record that a victim, which was taken in the given pass, will get a new page.
 * We do not know that page yet, so these misses are sampled by their ticks.
 */
static inline void
admit_on_probation(const Probation *probation, int buffer, uint32 pass)
{
	write_note(probation, buffer, STAGE_NEW, 0, pass + 1);
	if (mix_bits((uint64) pass << 32 | buffer) >> 48 < probation->sample_rate)
	{
		probation->learner.table->misses++;
		probation->learner.table->pass = pass;
	}
}

#endif							/* CSB_POLICY_LOOKS_H */
