/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  The rules by which pages are evicted, on plain values.
 *
 * The sweep applies these rules to the real pool, and the advisor's models
 * apply them to theirs.  They therefore know neither descriptors nor shared
 * memory.
 *
 * The server's policy lowers a usage count at every tick, and evicts the page
 * at zero.  It gives all pages much the same lifetime: two passes after one
 * use, and six after any number.
 *
 * No one lifetime suits every page, so probation learns them.  It looks at a
 * buffer only in the pass in which that is "due".  A page that has been hit
 * since the last look "rests" for some more passes, with its count set to 1, so
 * that whatever is above that later is hits.  A page that has not been hit gets
 * a count of 0 for a "last pass", which is how the background writer knows to
 * clean it, and is then evicted.
 *
 * The length of a rest depends on the page's class, which is a hash of its
 * relation and fork, and on its tier, which says how much it has been used.
 * Where pages of one class and tier are wanted again more often than others,
 * just before they would be evicted (a "rescue") or just after (a "return"),
 * their rests grow.  Each eviction shortens them.  If no kind of page stands
 * out, all lifetimes end up alike, as under the server's policy.
 *
 * In the real pool, all of probation's memory is read and written with no lock
 * and no atomic operation.  Every value in it must therefore be harmless, and
 * be put right in time.  That is why each number is clamped as it is read.
 *
 * Keeping new pages briefly, and remembering evicted ones, is from 2Q (Johnson
 * and Shasha, VLDB 1994), S3-FIFO (Yang et al., SOSP 2023) and Clock2Q+ (Zhai
 * et al., arXiv 2511.21958).  Ranking classes of pages by the hits that their
 * space earns is from LHD (Beckmann et al., NSDI 2018), and balancing tiers by
 * their returns from Linux's multi-generational LRU.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_H
#define CSB_POLICY_H

#include <math.h>

/* A hit raises a usage count no higher than this. */
#define MAX_USAGE		5

typedef enum TickAction
{
	TICK_SKIP,					/* leave the buffer as it is */
	TICK_TAKE,					/* make it the victim */
	TICK_AGE,					/* keep its page, perhaps with a lower count */
	TICK_RETRY,					/* it changed meanwhile, so judge it again */
} TickAction;

/* What a tick does under the server's policy */
static inline TickAction
tick_action(bool pinned, int usage)
{
	if (pinned)
		return TICK_SKIP;
	return usage == 0 ? TICK_TAKE : TICK_AGE;
}

/* Return the next usage count of a buffer under the server's policy. */
static inline int
age_like_server(int usage)
{
	return usage - 1;
}

/* The rest of this file is probation. */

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
	STAGE_RESTING,				/* it began a rest with a count of 1 */
	STAGE_OPEN,					/* it began one with 0; see rests_in_open() */
	STAGE_LAST_PASS,
} Stage;

/*
 * Tiers 0 to 3 go with how much a page is used.  "Burst" is for a new page that
 * was used several times at once, and otherwise is like 0.  It tells a page
 * that has just been filled from an old one that was read again.
 */
#define TOP_TIER		3
#define TIER_BURST		4
#define NUM_TIERS		5
#define BURST_USAGE		3

/* What probation knows about the page in a buffer */
typedef struct PageNote
{
	uint8		stage:3;		/* a Stage */
	uint8		tier:3;
	uint8		spell:2;		/* see Probation */
} PageNote;

#define NUM_SPELLS		4

/*
 * A lifetime is learnt as a logarithm x, so that a step changes a short one and
 * a long one by the same share.  A page rests for 2^x - 2 passes.  With its
 * first and its last pass, a page that is never hit then stays for 2^x.  The
 * longest rest must fit in the byte that says when a buffer is due.
 */
#define SHORTEST_LIFE	1.0f
#define LONGEST_LIFE	7.0f

/*
 * The size of the steps, for a pool's worth of misses.  Steps three times as
 * large make the lifetimes wander, which costs up to 5% more reads.
 */
#define LEARNING_RATE	3.0f

/*
 * The other classes move by this share of a class's step.  Otherwise each of
 * many partitions would have to learn by itself, from its few misses.
 */
#define COMMON_SHARE	0.375f

/* The running means follow about the last quarter of a pool of misses. */
#define MEAN_RATE		4.0f

/*
 * A return or rescue counts for more the rarer they are, but below these rates
 * for each eviction they are mostly chance.
 */
#define RARE_RETURNS	0.2f
#define RARE_RESCUES	0.01f

/*
 * Only the ratios of lifetimes decide what is evicted.  So whatever returns and
 * rescues add is a debt, which the next evictions pay off, within about a 32nd
 * of a pool of misses.  For an average class the two cancel.  They must do so
 * promptly, since a queue loses hits if its one lifetime wanders.
 */
#define PAYMENT_RATE	32.0f

/*
 * If all lifetimes grew, the hand would merely go round faster.  Evictions
 * therefore steer towards searches of this many ticks, gently enough not to
 * upset the ratios.  They steer no harder for a search that is over twice as
 * long.  That comes of a pool that is nearly all hot, and the only way to
 * shorten it would be to evict hot pages.
 */
#define USUAL_TICKS		10.0f
#define STEERING		0.4f

/* A mean beyond this many ticks would make open rests too long for their byte. */
#define LONGEST_MEAN_SEARCH 256.0f

/*
 * See load_has_changed().  Its first mean follows a 16th of a pool of misses,
 * and its second an eighth, but neither fewer evictions than is needed to tell
 * these rates from chance.
 */
#define ALARM_RATE		16.0f
#define ALARM_EVICTIONS 128.0f
#define MANY_BACK		0.3f
#define SOME_BACK		0.1f
#define NEXT_TO_NONE	0.008f

/*
 * Starting afresh adds this to all lifetimes, so that the hand speeds up, and
 * the rests that are under way end soon.
 */
#define AFRESH_BOOST	3.0f

/* No sound mean comes near this. */
#define PLAUSIBLE		1000.0f

/* At most about this many of a pool's pages teach, to keep shared writes rare. */
#define MOST_TEACHERS	16384

/* See rests_in_open() and learn_from_rest(). */
#define TEACHERS_PER_SCOUT 32
#define SCAN_SIGN		4
#define SCANNED_ABOVE	(128 * SCAN_SIGN)
#define MOST_FOR_SCANS	(2 * SCANNED_ABOVE)
#define MOST_AGAINST	(-4 * SCANNED_ABOVE)

/*
 * An open rest lasts for this share of a pool of misses, like a server's pass.  Our
 * passes are uneven, so a class that is scanned gets a margin.
 */
#define OPEN_REST		0.45f
#define SCANNED_MARGIN	1.3f

/*
 * A class counts as new once it has not been seen for so many pools of misses,
 * or for just one if it comes back as that of another relation.
 */
#define FORGOTTEN_AFTER 16

/* It is young for so many, which is time enough to load a table and scan it. */
#define YOUTH			1.5f

/*
 * See learn_from_young_page().  We doubt a young class only once all of them,
 * itself included, have had this share of so many pools of misses.  A lone table
 * gets there at two thirds of a pool.
 */
#define SUCCESSION_POOLS 3.0f
#define SUCCESSION_SHARE 0.2f

/*
 * A table that is being loaded takes at least this share of the misses.  A page's
 * first look comes some time after its read, so we take LOADING_LAG pools of
 * misses off the age of its class.
 */
#define LOADING_SHARE	0.7f
#define LOADING_LAG		0.03f

/* A rest must fit in the byte that says when a buffer is due. */
#define LONGEST_REST	250.0f

#define NUM_CLASSES		1024

typedef struct ClassLessons
{
	float		life[NUM_TIERS];	/* to be added to the common part */
	int32		scanned;		/* the evidence that rings scan it */
	uint32		first_seen;		/* by Lessons.evictions */
	uint32		last_seen;
	uint32		last_fork;		/* the one that it was seen with */
} ClassLessons;

/* All that probation has learnt */
typedef struct Lessons
{
	/* Running means */
	float		returns;		/* for each eviction */
	float		rescues;		/* likewise */
	float		first_returns;	/* those returns that had not been hit */
	float		other_reuses;	/* all other returns, and the rescues */
	float		ticks;			/* for each search */
	float		young_pages;	/* for each eviction, new ones of young
								 * classes */
	float		hot_rest;		/* passes that a page gets after a hit */

	uint32		evictions;		/* of pages that teach; it may wrap */
	float		payment;		/* what the next eviction pays; see
								 * PAYMENT_RATE */
	float		life[NUM_TIERS];	/* the part that all classes have in
									 * common */
	ClassLessons classes[NUM_CLASSES];
} Lessons;

/* Where one pool's probation has its memory */
typedef struct Probation
{
	volatile Lessons *lessons;

	/*
	 * A direct-mapped table of recently evicted pages, with as many entries
	 * as there are buffers.  An entry is 0, or a fingerprint and a tier.
	 */
	volatile uint16 *evicted;

	/*
	 * For each buffer, the low byte of the pass in which to look at it next.
	 * One that is garbled, or missed because a process was held up for a
	 * pass, comes round again within 256.
	 */
	uint8	   *due;
	volatile PageNote *notes;

	uint32		size;			/* in buffers */
	float		real_size;		/* for a model, of the pool that it stands for */
	uint32		teachers;		/* how many pages in 2^16 teach */
	float		weight;			/* the share of the pool that each stands for */

	/*
	 * Counts the times that probation was switched on, modulo NUM_SPELLS.  A
	 * note from an earlier spell may be of a page that is long gone.
	 */
	uint8		spell;
} Probation;

#define EVICTED_TIER_MASK 7

static inline Size
probation_memory_size(int buffers)
{
	return sizeof(Lessons) + (Size) buffers * (sizeof(uint16) + sizeof(uint8) + sizeof(PageNote));
}

/*
 * Forget what sets the classes apart, and give the tiers lifetimes that are in
 * about the proportions of the server's policy.  There a new page gets two
 * passes, and a first hit earns it only one more.
 */
static inline void
forget_lifetimes(volatile Lessons *lessons, float boost)
{
	static const float first_life[NUM_TIERS] = {3.7f, 2.8f, 4, 4.3f, 3.7f};

	for (int tier = 0; tier < NUM_TIERS; tier++)
		lessons->life[tier] = first_life[tier] + boost;

	for (int i = 0; i < NUM_CLASSES; i++)
	{
		for (int tier = 0; tier < NUM_TIERS; tier++)
			lessons->classes[i].life[tier] = 0;
	}
}

/*
 * Begin with nothing learnt, in zeroed memory of that size.  In a model, each
 * buffer stands for several pages.
 */
static inline void
init_probation(Probation *probation, void *memory, int buffers, double pages_per_buffer)
{
	Lessons    *lessons = memory;
	uint16	   *evicted = (uint16 *) (lessons + 1);

	probation->lessons = lessons;
	probation->evicted = evicted;
	probation->due = (uint8 *) (evicted + buffers);
	probation->notes = (PageNote *) (probation->due + buffers);
	probation->size = buffers;
	probation->real_size = (float) (buffers * pages_per_buffer);
	probation->teachers = Max(((uint64) Min(buffers, MOST_TEACHERS) << 16) / buffers, 1);
	probation->weight = 1.0f / Min(buffers, MOST_TEACHERS);
	probation->spell = 0;

	lessons->returns = lessons->rescues = lessons->other_reuses = 0.1f;
	lessons->ticks = USUAL_TICKS;
	forget_lifetimes(lessons, 0);

	/* Start so late that every class, last seen at 0, counts as new. */
	lessons->evictions = 2 * FORGOTTEN_AFTER * MOST_TEACHERS;
}

/* Keep a number within bounds.  A NaN becomes the lower one. */
static inline float
clamp_between(float value, float low, float high)
{
	value = value > low ? value : low;
	return value < high ? value : high;
}

static inline uint64
mix_bits(uint64 value)
{
	value *= UINT64CONST(0x9E3779B97F4A7C15);
	return (value ^ value >> 32) * UINT64CONST(0xBB67AE8584CAA73B);
}

/* What follows from a page's name */
typedef struct PageTraits
{
	uint64		hash;
	volatile ClassLessons *class;
	volatile uint16 *evicted;	/* its entry in that table */
	uint16		fingerprint;	/* never 0; leaves room for a tier */
	bool		teaches;
	bool		is_scout;		/* see rests_in_open() */
} PageTraits;

static inline PageTraits
traits_of(const Probation *probation, PageId page)
{
	uint64		hash = mix_bits((uint64) page.fork << 32 | page.block);
	uint32		lot = (uint16) (hash >> 4);
	PageTraits	traits = {
		.hash = hash,
		.class = &probation->lessons->classes[mix_bits(page.fork) >> 32 & (NUM_CLASSES - 1)],
		.evicted = &probation->evicted[(hash >> 32) * probation->size >> 32],
		.fingerprint = (uint16) (hash >> 16 & 0xFFF0) | (EVICTED_TIER_MASK + 1),
		.teaches = lot < probation->teachers,
		.is_scout = lot * TEACHERS_PER_SCOUT < probation->teachers,
	};

	return traits;
}

/* Return a buffer's note.  One that is old or garbled says that we know nothing. */
static inline PageNote
read_note(const Probation *probation, int buffer)
{
	PageNote	note = probation->notes[buffer];
	PageNote	unknown = {STAGE_UNKNOWN};

	return note.spell == probation->spell && note.stage <= STAGE_LAST_PASS &&
		note.tier < NUM_TIERS ? note : unknown;
}

static inline void
write_note(const Probation *probation, int buffer, Stage stage, int tier, uint8 due)
{
	PageNote	note = {stage, tier, probation->spell};

	probation->notes[buffer] = note;
	probation->due[buffer] = due;
}

static inline float
life_of(const Probation *probation, const PageTraits *page, int tier)
{
	return clamp_between(probation->lessons->life[tier] + page->class->life[tier],
						 SHORTEST_LIFE, LONGEST_LIFE);
}

/*
 * Change the lifetime of a page's class and tier.  The step is what a whole
 * pool's worth of such events would add.
 */
static inline void
adjust_life(const Probation *probation, const PageTraits *page, int tier, float step)
{
	volatile float *common = &probation->lessons->life[tier];
	float		change = step * LEARNING_RATE * probation->weight;
	float		life = clamp_between(life_of(probation, page, tier) + change, SHORTEST_LIFE, LONGEST_LIFE);
	float		shared = clamp_between(*common + change * COMMON_SHARE, SHORTEST_LIFE, LONGEST_LIFE);

	*common = shared;
	page->class->life[tier] = life - shared;
}

/*
 * A running mean of events for each eviction goes up by a share at each event,
 * and loses that share at each eviction.  It stops short of the denormal
 * numbers, which some CPUs are slow to multiply.
 */
static inline float
raise_mean(volatile float *mean, float share)
{
	float		value = clamp_between(*mean, 0, PLAUSIBLE) + share;

	*mean = value;
	return value;
}

static inline void
age_mean(volatile float *mean, float share)
{
	*mean = clamp_between(*mean * (1 - share), 1e-6f, PLAUSIBLE);
}

static inline float
mean_ticks(const volatile Lessons *lessons)
{
	return clamp_between(lessons->ticks, 1, LONGEST_MEAN_SEARCH);
}

static inline float
mean_hot_rest(const volatile Lessons *lessons)
{
	return clamp_between(lessons->hot_rest, 1, LONGEST_REST);
}

static inline float
payment_share(const Probation *probation)
{
	return Min(PAYMENT_RATE * probation->weight, 1);
}

static inline float
alarm_share(const Probation *probation)
{
	return Min(ALARM_RATE * probation->weight, 1 / ALARM_EVICTIONS);
}

/*
 * Learn from a return or a rescue, of which the running mean is given.
 */
static inline void
learn_from_reuse(const Probation *probation, const PageTraits *page, int tier,
				 volatile float *mean, float rare)
{
	float		rate = raise_mean(mean, MEAN_RATE * probation->weight);
	float		step = 1 / Max(rate, rare);

	raise_mean(&probation->lessons->payment, step * payment_share(probation));
	adjust_life(probation, page, tier, step);
}

/*
 * Given the return of a page that was never hit, is what we have learnt doing
 * harm?
 *
 * Small steps cannot follow a sudden change of load.  New pages are then thrown
 * out before their second use, while the old hot set rests on.  The sign is that
 * such pages come back more often than pages did of late: many of them, or just
 * some if no other page is wanted back, as with a queue.
 *
 * We blame the lifetimes only if this page's was shorter than the average, which
 * is as many passes as a search has ticks.
 */
static inline bool
load_has_changed(const Probation *probation, const PageTraits *page, int tier)
{
	volatile Lessons *lessons = probation->lessons;
	float		rate = raise_mean(&lessons->first_returns, alarm_share(probation));

	return rate > lessons->returns &&
		rate > (lessons->other_reuses < NEXT_TO_NONE ? SOME_BACK : MANY_BACK) &&
		life_of(probation, page, tier) < log2f(mean_ticks(lessons)) - 0.5f;
}

static inline void
learn_from_return(const Probation *probation, const PageTraits *page, int tier)
{
	volatile Lessons *lessons = probation->lessons;

	learn_from_reuse(probation, page, tier, &lessons->returns, RARE_RETURNS);

	if (tier != 0 && tier != TIER_BURST)
		raise_mean(&lessons->other_reuses, alarm_share(probation) / 2);
	else if (load_has_changed(probation, page, tier))
	{
		forget_lifetimes(lessons, AFRESH_BOOST);
		lessons->first_returns = 0;
		lessons->other_reuses = 0.1f;
	}
}

static inline void
learn_from_rescue(const Probation *probation, const PageTraits *page, int tier)
{
	learn_from_reuse(probation, page, tier, &probation->lessons->rescues, RARE_RESCUES);
	raise_mean(&probation->lessons->other_reuses, alarm_share(probation) / 2);
}

/*
 * Learn from an eviction that took so many ticks.
 */
static inline void
learn_from_eviction(const Probation *probation, const PageTraits *page, int tier, uint64 search_ticks)
{
	volatile Lessons *lessons = probation->lessons;
	float		share = MEAN_RATE * probation->weight;
	float		payment = clamp_between(lessons->payment, 0, PLAUSIBLE);
	float		ticks = mean_ticks(lessons);

	adjust_life(probation, page, tier, -payment - STEERING * log2f(Min(ticks / USUAL_TICKS, 2)));

	lessons->evictions++;
	age_mean(&lessons->payment, payment_share(probation));
	lessons->ticks = ticks + share * (Min((float) search_ticks, 4 * LONGEST_MEAN_SEARCH) - ticks);
	age_mean(&lessons->hot_rest, probation->weight / FORGOTTEN_AFTER);
	age_mean(&lessons->young_pages, probation->weight / SUCCESSION_POOLS);
	age_mean(&lessons->returns, share);
	age_mean(&lessons->rescues, share);
	age_mean(&lessons->first_returns, alarm_share(probation));
	age_mean(&lessons->other_reuses, alarm_share(probation) / 2);
}

/*
 * Is this page to rest "in the open", with a count of 0?
 *
 * A scan through a ring raises a count only from 0 to 1, so its hits on a
 * resting page cannot be seen, and once the table is evicted, it is read
 * through the ring for ever.  We cannot rest all pages in the open, since the
 * background writer would take them for victims, and stop cleaning too soon.
 * So a few "scouts" do, and if they show that their class is being scanned, all
 * of its pages do.
 */
static inline bool
rests_in_open(const PageTraits *page)
{
	return page->is_scout || page->class->scanned > SCANNED_ABOVE;
}

/*
 * Return the pools of misses that have passed since a count of evictions.  That
 * is negative if the count has wrapped, or if a process that was held up has set
 * it back.  Victims that a search takes out of turn are not counted.
 */
static inline float
pools_since(const Probation *probation, uint32 evictions)
{
	return (float) (int32) (probation->lessons->evictions - evictions) * probation->weight;
}

/*
 * Note that a class is in use.  A page that is lost to a ring is slow to get
 * back, so suppose that a new class is scanned.  It is young only if we evict
 * others for its pages, which so compete with those that we keep; see open_rest().
 */
static inline void
note_class(const Probation *probation, const PageTraits *page, uint32 fork, PageNote note)
{
	float		idle = pools_since(probation, page->class->last_seen);

	if (idle > (fork == page->class->last_fork ? FORGOTTEN_AFTER : 1) || idle < -PLAUSIBLE)
	{
		if (note.stage != STAGE_UNKNOWN)
			page->class->first_seen = probation->lessons->evictions;
		page->class->scanned = SCANNED_ABOVE * 5 / 4;
	}
	page->class->last_seen = probation->lessons->evictions;
	page->class->last_fork = fork;
}

/* Return 1 for a class that has just come in, falling to 0 as it ages. */
static inline float
youth_of(const Probation *probation, const PageTraits *page)
{
	return clamp_between(1 - fabsf(pools_since(probation, page->class->first_seen)) / YOUTH, 0, 1);
}

/*
 * Stop supposing that a young class is scanned, if it is just the next partition.
 *
 * A queue or a window that moves through partitions brings in one young class
 * after another.  If all those rested in the open, their used pages would crowd
 * out the waiting ones.  A table may still be loaded meanwhile.  It stands out
 * by how fast its block numbers rise, since it is read from its start, and takes
 * most of the misses while that lasts.
 */
static inline void
learn_from_young_page(const Probation *probation, const PageTraits *page, uint32 block)
{
	float		share = raise_mean(&probation->lessons->young_pages, probation->weight / SUCCESSION_POOLS);
	float		age = pools_since(probation, page->class->first_seen);

	if (share > SUCCESSION_SHARE && page->class->scanned > 0 &&
		block / probation->real_size < LOADING_SHARE * (age - LOADING_LAG))
		page->class->scanned = 0;
}

/*
 * Return the fewest passes for which a page is to rest in the open.
 *
 * The table of a young class may be being loaded, and must then last until its
 * first scan.  The server gives a new page two of its passes, and so do we.  But
 * if the pool is full of pages that rest for long, our passes get shorter faster
 * than mean_ticks() can follow.  So the new pages must also outlast those.  A page
 * that falls out of use can stay for most of one rest, and all of the next.
 */
static inline float
open_rest(const Probation *probation, const PageTraits *page, PageNote note)
{
	/* A pool of misses takes as many passes as a search has ticks. */
	float		servers_pass = mean_ticks(probation->lessons) * OPEN_REST;
	float		youth = note.stage == STAGE_NEW ? youth_of(probation, page) : 0;

	if (youth == 0)
		return page->class->scanned > SCANNED_ABOVE ? SCANNED_MARGIN * servers_pass : servers_pass;
	return clamp_between(2 * mean_hot_rest(probation->lessons) * youth, 2 * servers_pass, LONGEST_REST);
}

/*
 * Weigh what a rest that has ended says about scans.
 *
 * However often they come, scans leave a count of exactly 1, in the open or not.
 * A scout with a count of 0 shows that there has been none, and outweighs four
 * times the pages that it stands for.  Any other page with that count weighs a
 * little, for the sake of a class that has no scout.  So do higher counts, or a
 * hot index would pass for a scanned table.  A young class may still be waiting
 * for its first scan, so there a count of 0 shows nothing.
 *
 * Scouts come in bunches, and between those the evidence would creep over the
 * threshold.  A queue would then rest in the open, and its used pages would crowd
 * out the waiting ones.  So scouts may take the evidence below zero.  A hit on a
 * scout that has been used before, which a queue never has, brings it back up.
 */
static inline void
learn_from_rest(const Probation *probation, const PageTraits *page, PageNote note, int usage)
{
	int			scanned = page->class->scanned;
	int			least;

	scanned = Max(Min(scanned, MOST_FOR_SCANS), MOST_AGAINST);
	least = page->is_scout ? MOST_AGAINST : Min(scanned, 0);

	if (page->is_scout && usage > 0 && note.tier != 0 && note.tier != TIER_BURST)
		scanned = Max(scanned, 0);

	if (usage == 1)
		scanned += SCAN_SIGN;
	else if (usage == 0 && youth_of(probation, page) == 0)
		scanned -= page->is_scout ? SCANNED_ABOVE : SCAN_SIGN / 2;
	else if (usage > 1 && note.stage == STAGE_OPEN)
		scanned--;
	page->class->scanned = Max(scanned, least);
}

/* Follow the rests of the last half a pool of pages that were hit. */
static inline void
learn_hot_rest(const Probation *probation, float rest)
{
	float		mean = mean_hot_rest(probation->lessons);

	probation->lessons->hot_rest = mean + 2 * probation->weight * (rest - mean);
}

/* Return the tier of a page that has had so many hits, at least one, in a rest. */
static inline int
tier_after_hits(int tier, int hits)
{
	if (tier == TIER_BURST)
		tier = 0;
	if (hits == 1)
		return tier < 2 ? 1 : 2;
	return tier < 2 ? 2 : TOP_TIER;
}

/*
 * Return how many hits a page has had since the last look at it.
 */
static inline int
hits_since_look(PageNote note, int usage)
{
	return note.stage == STAGE_OPEN || note.stage == STAGE_LAST_PASS ? usage : usage - 1;
}

static inline bool
is_resting(PageNote note)
{
	return note.stage == STAGE_RESTING || note.stage == STAGE_OPEN;
}

/* Is the page resting because it has been used again? */
static inline bool
is_proven(PageNote note)
{
	return is_resting(note) && note.tier > 0 && note.tier != TIER_BURST;
}

/*
 * Return how many buffers, of so many from "first" on, come before one that is
 * due in the given pass.
 */
static inline int
count_not_due(const Probation *probation, int first, int count, uint32 pass)
{
	const uint8 *found = memchr(probation->due + first, (uint8) pass, count);

	return found != NULL ? found - (probation->due + first) : count;
}

/*
 * What a look does to a buffer that is due
 */
static inline TickAction
look_action(PageNote note, bool pinned, int usage)
{
	/* A page that rests in the open has yet to have its last pass. */
	return tick_action(pinned, usage + (note.stage == STAGE_OPEN));
}

/*
 * Decide what becomes of a page for which look_action() said TICK_AGE, in the
 * given pass.  Returns its next usage count, which is never a higher one.
 */
static inline int
age_on_probation(const Probation *probation, int buffer, PageNote note, PageId id,
				 int usage, uint32 pass)
{
	PageTraits	page = traits_of(probation, id);
	int			hits = hits_since_look(note, usage);
	int			tier = note.tier;
	float		chance = (float) (mix_bits(page.hash + pass) >> 40) / (1 << 24);
	float		rest;
	int			passes;
	bool		open;

	if (page.teaches)
		note_class(probation, &page, id.fork, note);
	if (page.teaches && is_resting(note))
		learn_from_rest(probation, &page, note, usage);

	if (note.stage == STAGE_UNKNOWN)
		tier = usage == MAX_USAGE ? TOP_TIER : Min(usage - 1, 2);
	else if (note.stage == STAGE_NEW)
	{
		uint16		entry = *page.evicted;

		if (page.teaches && youth_of(probation, &page) > 0)
			learn_from_young_page(probation, &page, id.block);

		tier = usage >= BURST_USAGE ? TIER_BURST : 0;
		if ((entry & ~EVICTED_TIER_MASK) == page.fingerprint)
		{
			int			former = Min(entry & EVICTED_TIER_MASK, TIER_BURST);

			*page.evicted = 0;
			tier = former == TIER_BURST ? 1 : Min(former + 1, TOP_TIER);
			if (page.teaches)
				learn_from_return(probation, &page, former);
		}
	}
	else if (hits == 0)
	{
		write_note(probation, buffer, STAGE_LAST_PASS, tier, pass + 1);
		return 0;
	}
	else
	{
		if (note.stage == STAGE_LAST_PASS && page.teaches)
			learn_from_rescue(probation, &page, tier);
		tier = tier_after_hits(tier, hits);
	}

	rest = exp2f(life_of(probation, &page, tier)) - 2;
	if (page.teaches && is_resting(note))
		learn_hot_rest(probation, rest);

	open = rests_in_open(&page);
	if (open)
		rest = clamp_between(open_rest(probation, &page, note), rest, LONGEST_REST);

	/*
	 * All pages are unknown at first, and must not all come due together. The
	 * pool was filled in order, so let those at its start mostly go first.
	 */
	if (note.stage == STAGE_UNKNOWN)
		rest *= 0.5f + (2.0f * buffer / probation->size + chance) / 3;

	/* Round at random, so that small changes of a short rest have an effect. */
	passes = (int) (rest + chance);
	if (passes == 0)
	{
		write_note(probation, buffer, STAGE_LAST_PASS, tier, pass + 1);
		return 0;
	}
	write_note(probation, buffer, open ? STAGE_OPEN : STAGE_RESTING, tier, pass + passes);
	return open ? 0 : 1;
}

/*
 * Record that a page is being evicted, by a search of so many ticks.  Only one
 * that has had its last pass says anything about its lifetime.
 */
static inline void
evict_on_probation(const Probation *probation, PageNote note, PageId id, uint64 ticks)
{
	PageTraits	page = traits_of(probation, id);

	if (note.stage != STAGE_LAST_PASS)
		return;

	*page.evicted = page.fingerprint | note.tier;
	if (page.teaches)
		learn_from_eviction(probation, &page, note.tier, ticks);
}

/*
 * Record that a victim, which was taken in the given pass, will get a new page.
 */
static inline void
admit_on_probation(const Probation *probation, int buffer, uint32 pass)
{
	write_note(probation, buffer, STAGE_NEW, 0, pass + 1);
}

#endif							/* CSB_POLICY_H */
