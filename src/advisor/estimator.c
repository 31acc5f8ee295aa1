/*-------------------------------------------------------------------------
 *
 * estimator.c
 *	  Which of the larger pools would hold a page.
 *
 * We run a model of each larger pool, with a clock sweep of its own, on the
 * uses of pages that the watcher reports.  Those are only of a sample of the
 * pages, chosen by a hash, so the models are smaller in proportion.  Sampling by
 * hash is from Waldspurger et al., "Efficient MRC Construction with SHARDS",
 * FAST 2015.
 *
 * A list of evicted pages in order would be simpler, but that models LRU.  The
 * clock keeps a page that was hot for several passes after its last use, so
 * where the hot set moves, such a list promises too much.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "storage/buf_internals.h"
#include "utils/hsearch.h"

const double csb_size_factors[NUM_FACTORS] = {1.25, 1.5, 2, 3, 4};

/* A page that is in at least one of the models */
typedef struct KnownPage
{
	uint32		key;
	uint8		pools;			/* a bit for each that holds it */
	uint16		buffer[NUM_FACTORS];	/* and where */
} KnownPage;

typedef struct ModelPool
{
	int			size;
	int			hand;
	KnownPage **pages;
	uint8	   *usage;
	int			num_free;
	uint16	   *free;			/* the empty buffers */
} ModelPool;

struct Estimator
{
	HTAB	   *known;
	ModelPool	pools[NUM_FACTORS];
};

/*
 * Start with empty models.  The real pool holds sample_size sampled pages.
 */
Estimator *
csb_create_estimator(int sample_size)
{
	Estimator  *estimator = palloc0(sizeof(Estimator));
	HASHCTL		info = {.keysize = sizeof(uint32),.entrysize = sizeof(KnownPage)};

	estimator->known = hash_create("clocksweep_batch advisor", 4 * sample_size, &info,
								   HASH_ELEM | HASH_BLOBS);
	for (int i = 0; i < NUM_FACTORS; i++)
	{
		ModelPool  *pool = &estimator->pools[i];

		pool->size = (int) (csb_size_factors[i] * sample_size);
		Assert(pool->size <= PG_UINT16_MAX);
		pool->pages = palloc(pool->size * sizeof(KnownPage *));
		pool->usage = palloc0(pool->size);
		pool->free = palloc(pool->size * sizeof(uint16));
		for (int buffer = pool->size - 1; buffer >= 0; buffer--)
			pool->free[pool->num_free++] = buffer;
	}
	return estimator;
}

/* Return an empty buffer of the i'th model, evicting a page if need be. */
static int
get_buffer(Estimator *estimator, int i)
{
	ModelPool  *pool = &estimator->pools[i];
	KnownPage  *victim;
	int			buffer;

	if (pool->num_free > 0)
		return pool->free[--pool->num_free];

	for (;;)
	{
		buffer = pool->hand;
		if (++pool->hand == pool->size)
			pool->hand = 0;
		if (pool->usage[buffer] == 0)
			break;
		pool->usage[buffer]--;
	}

	victim = pool->pages[buffer];
	victim->pools &= ~(1 << i);
	if (victim->pools == 0)
		hash_search(estimator->known, &victim->key, HASH_REMOVE, NULL);
	return buffer;
}

/*
 * A page was used so many times.  Returns a bit for each pool that held it.
 */
int
csb_page_used(Estimator *estimator, uint32 key, int times)
{
	bool		found;
	KnownPage  *page = hash_search(estimator->known, &key, HASH_ENTER, &found);
	int			held = found ? page->pools : 0;

	for (int i = 0; i < NUM_FACTORS; i++)
	{
		ModelPool  *pool = &estimator->pools[i];
		int			usage = times;

		if (held & (1 << i))
			usage += pool->usage[page->buffer[i]];
		else
		{
			page->buffer[i] = get_buffer(estimator, i);
			pool->pages[page->buffer[i]] = page;
		}
		pool->usage[page->buffer[i]] = Min(usage, BM_MAX_USAGE_COUNT);
	}
	page->pools = (1 << NUM_FACTORS) - 1;

	return held;
}

/*
 * Has the largest model yet to fill?  Then a real pool of its size could hold
 * pages from before our time.
 */
bool
csb_still_learning(const Estimator *estimator)
{
	return estimator->pools[NUM_FACTORS - 1].num_free > 0;
}

/*
 * A page would be gone from any pool, as when its table is dropped.
 */
void
csb_page_dropped(Estimator *estimator, uint32 key)
{
	KnownPage  *page = hash_search(estimator->known, &key, HASH_FIND, NULL);

	if (page == NULL)
		return;

	for (int i = 0; i < NUM_FACTORS; i++)
	{
		ModelPool  *pool = &estimator->pools[i];

		if (page->pools & (1 << i))
			pool->free[pool->num_free++] = page->buffer[i];
	}
	hash_search(estimator->known, &key, HASH_REMOVE, NULL);
}
