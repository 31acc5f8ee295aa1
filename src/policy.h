/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  The rule of a tick, on plain values.
 *
 * The sweep applies this rule to the real pool, and the advisor's models apply
 * it to theirs.  It therefore knows neither descriptors nor shared memory.
 *
 * Under either policy a victim is an unpinned buffer with a usage count of
 * zero.  The policies differ in how the count gets there.
 *
 * The server's policy lowers it at every tick.  A page that is read once stays
 * for two passes, and the hottest page for only six after its last use.
 *
 * Probation tells those two kinds of page apart.  Uses that come just after a
 * page was read prove nothing, so its first tick sets its count to zero.  It is
 * proven if it is used after that, or if it was evicted recently and has come
 * back.  A proven page "rests" for several passes before each step down.  The
 * rest comes before the step, so that a resting buffer never shows a count of
 * zero, which the background writer would take for a victim's.
 *
 * The ideas are from 2Q (Johnson and Shasha, VLDB 1994), S3-FIFO (Yang et al.,
 * SOSP 2023) and Clock2Q+ (Zhai et al., arXiv 2511.21958).
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_H
#define CSB_POLICY_H

/* A hit raises a usage count no higher than this. */
#define MAX_USAGE		5

/*
 * What probation knows about a buffer's page.  Every value is valid, so a lost
 * or garbled update can only make us keep or evict the wrong page.  The rule
 * ignores and preserves the bits outside STANDING_MASK.
 */
typedef uint8 Standing;

#define STANDING_REST	0x0F	/* passes left to rest */
#define STANDING_NEW	0x10	/* the page has not had a tick yet */
#define STANDING_MASK	(STANDING_NEW | STANDING_REST)

/*
 * The lengths of rests, in passes.  Some pages are proven by chance, so the
 * first rest is short.  Longer rests save a little more on steady loads, but
 * make the pool slow to follow a load that drifts.
 */
#define FIRST_REST		4
#define LATER_REST		15

StaticAssertDecl(LATER_REST <= STANDING_REST, "a rest must fit in a Standing");

/* Names a page, with a negligible chance that two share a name */
typedef struct PageId
{
	uint32		fork;			/* a hash of the relation and its fork */
	uint32		block;
} PageId;

/*
 * A direct-mapped table of fingerprints of recently evicted pages, with an
 * entry for each buffer.  One page in 256 matches by chance, and merely gets a
 * first rest that it has not earned.
 */
typedef struct Evicted
{
	volatile uint8 *fingerprints;
	uint32		size;
} Evicted;

typedef enum TickAction
{
	TICK_SKIP,					/* leave the buffer as it is */
	TICK_TAKE,					/* make it the victim */
	TICK_AGE,					/* give it the next usage count */
	TICK_RETRY,					/* it changed meanwhile, so judge it again */
} TickAction;

/* What a tick does to a buffer that is not resting */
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

static inline int
passes_to_rest(Standing standing)
{
	return standing & STANDING_REST;
}

static inline Standing
with_standing(Standing old, Standing bits)
{
	return (old & ~STANDING_MASK) | bits;
}

/*
 * Return the first standing of the page that will be read into a victim.  If
 * the victim was empty, the page is not marked as new, just as one that gets a
 * buffer from the freelist is not.  Otherwise the first pass after the pool
 * has filled would set every usage count to zero.
 */
static inline Standing
first_standing(bool evicts)
{
	return evicts ? STANDING_NEW : 0;
}

/*
 * Under probation, this is the first step of a tick.  If the buffer has more
 * than one pass left to rest, count one off and return true: the tick is done.
 */
static inline bool
rest_one_pass(volatile Standing *standing)
{
	Standing	old = *standing;

	if (passes_to_rest(old) <= 1)
		return false;
	*standing = old - 1;
	return true;
}

/*
 * Return the next usage count of a buffer under probation, and update its
 * standing.  "came_back" says whether the page is on record as evicted, and
 * matters only if it is new.
 */
static inline int
age_on_probation(int usage, Standing *standing, bool came_back)
{
	int			rest = FIRST_REST;

	if (passes_to_rest(*standing) > 0)
	{
		usage--;
		rest = LATER_REST;
	}
	else if (*standing & STANDING_NEW)
		usage = came_back ? 1 : 0;

	*standing = with_standing(*standing, usage > 0 ? rest : 0);
	return usage;
}

/* Return a page's entry in the table, and in *fingerprint its own value. */
static inline volatile uint8 *
evicted_entry(const Evicted *table, PageId page, uint8 *fingerprint)
{
	uint64		hash = ((uint64) page.fork << 32 | page.block) * UINT64CONST(0x9E3779B97F4A7C15);

	hash = (hash ^ hash >> 32) * UINT64CONST(0xBB67AE8584CAA73B);
	*fingerprint = (uint8) (hash >> 24);
	return &table->fingerprints[(hash >> 32) * table->size >> 32];
}

static inline void
remember_evicted(const Evicted *table, PageId page)
{
	uint8		fingerprint;
	volatile uint8 *entry = evicted_entry(table, page, &fingerprint);

	*entry = fingerprint;
}

static inline bool
was_evicted(const Evicted *table, PageId page)
{
	uint8		fingerprint;
	volatile uint8 *entry = evicted_entry(table, page, &fingerprint);

	return *entry == fingerprint;
}

#endif							/* CSB_POLICY_H */
