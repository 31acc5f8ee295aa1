/*-------------------------------------------------------------------------
 *
 * models.c
 *	  Models of pools of other sizes, under either policy.
 *
 * Each model is a small pool with a clock sweep of its own, which follows the
 * rule in policy.h.  The watcher reports only on a sample of the pages, chosen
 * by a hash, so the models are smaller than the pools they stand for in
 * proportion.  Sampling by hash is from Waldspurger et al., "Efficient MRC
 * Construction with SHARDS", FAST 2015.
 *
 * A list of evicted pages in order would be simpler, but that models LRU.  The
 * clock keeps a page that was hot for several passes after its last use, so
 * where the hot set moves, such a list promises too much.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/models.h"
#include "compat.h"
#include "utils/hsearch.h"

const double csb_size_factors[NUM_FACTORS] = {0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4};

/* A page that is in at least one of the models */
typedef struct KnownPage
{
	PageId		id;				/* the hash key */
	uint16		held_by;		/* a bit for each model that holds it */
	uint16		buffer[NUM_MODELS]; /* and in which of its buffers */
} KnownPage;

StaticAssertDecl(NUM_MODELS == sizeof(((KnownPage *) NULL)->held_by) * BITS_PER_BYTE,
				 "held_by must have a bit for each model");

typedef struct ModelBuffer
{
	KnownPage  *page;			/* NULL if it is empty */
	PageId		id;				/* a copy, which saves each look a cache miss */
} ModelBuffer;

typedef struct ModelPool
{
	Policy		policy;
	int			number;			/* its index in a KnownPage */
	int			size;
	int			hand;
	uint32		pass;
	uint64		evictions;

	/* For each buffer */
	ModelBuffer *buffers;
	uint8	   *usage;

	/* A stack of the empty buffers; see has_freelist() */
	uint16	   *freelist;
	int			num_free;

	Probation	probation;		/* if that is its policy */
} ModelPool;

struct Models
{
	HTAB	   *known;
	ModelPool	pools[NUM_POLICIES][NUM_FACTORS];
};

/*
 * Where the server has no freelist, an empty buffer waits for the hand.  Under
 * probation the hand is so fast that the wait makes no difference.
 */
static inline bool
has_freelist(const ModelPool *pool)
{
	return SERVER_HAS_FREELIST || pool->policy == POLICY_PROBATION;
}

/*
 * Create empty models.  The real pool has room for sample_size sampled pages,
 * each of which stands for pages_per_sample.
 */
Models *
csb_create_models(int sample_size, double pages_per_sample)
{
	Models	   *models = palloc0(sizeof(Models));
	HASHCTL		info = {0};

	info.keysize = sizeof(PageId);
	info.entrysize = sizeof(KnownPage);
	info.hcxt = CurrentMemoryContext;
	models->known = hash_create("clocksweep_batch models", 4 * sample_size, &info,
								HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	for (int number = 0; number < NUM_MODELS; number++)
	{
		ModelPool  *pool = &models->pools[number / NUM_FACTORS][number % NUM_FACTORS];

		pool->policy = number / NUM_FACTORS;
		pool->number = number;
		pool->size = (int) (csb_size_factors[number % NUM_FACTORS] * sample_size);
		Assert(pool->size <= PG_UINT16_MAX);

		pool->buffers = palloc0(pool->size * sizeof(ModelBuffer));
		pool->usage = palloc0(pool->size);
		if (pool->policy == POLICY_PROBATION)
			init_probation(&pool->probation, palloc0(probation_memory_size(pool->size)),
						   pool->size, pages_per_sample);

		pool->freelist = palloc(pool->size * sizeof(uint16));
		for (int buffer = pool->size - 1; has_freelist(pool) && buffer >= 0; buffer--)
			pool->freelist[pool->num_free++] = buffer;
	}
	return models;
}

static inline bool
holds(const ModelPool *pool, const KnownPage *page)
{
	return (page->held_by >> pool->number) & 1;
}

/*
 * Run a model's clock until it finds a victim, and return that buffer.
 */
static int
find_victim(ModelPool *pool)
{
	for (;;)
	{
		int			buffer = pool->hand;
		int			usage = pool->usage[buffer];

		if (++pool->hand == pool->size)
			pool->hand = 0;

		if (tick_action(false, usage) == TICK_TAKE)
			return buffer;
		pool->usage[buffer] = age_like_server(usage);
	}
}

/*
 * The same under probation, for a model that has no empty buffer.
 */
static int
find_victim_on_probation(ModelPool *pool)
{
	const Probation *probation = &pool->probation;
	uint64		ticks = 0;

	for (;;)
	{
		int			skipped = count_not_due(probation, pool->hand, pool->size - pool->hand, pool->pass);
		int			buffer = pool->hand + skipped;
		PageNote	note;

		ticks += skipped;
		if (buffer == pool->size)
		{
			pool->hand = 0;
			pool->pass++;
			continue;
		}
		pool->hand = buffer + 1;
		ticks++;

		note = read_note(probation, buffer);
		if (look_action(note, false, pool->usage[buffer]) == TICK_TAKE)
		{
			evict_on_probation(probation, note, pool->buffers[buffer].id, ticks);
			admit_on_probation(probation, buffer, pool->pass);
			return buffer;
		}
		pool->usage[buffer] = age_on_probation(probation, buffer, note, pool->buffers[buffer].id,
											   pool->usage[buffer], pool->pass);
	}
}

/*
 * Give a page a buffer in a model.  Returns the page that this evicts, or NULL.
 */
static KnownPage *
bring_in(ModelPool *pool, KnownPage *page)
{
	KnownPage  *victim;
	int			buffer;

	if (pool->num_free > 0)
		buffer = pool->freelist[--pool->num_free];
	else if (pool->policy == POLICY_PROBATION)
		buffer = find_victim_on_probation(pool);
	else
		buffer = find_victim(pool);

	victim = pool->buffers[buffer].page;
	pool->evictions += victim != NULL;
	pool->buffers[buffer].page = page;
	pool->buffers[buffer].id = page->id;
	page->buffer[pool->number] = buffer;
	page->held_by |= 1 << pool->number;
	return victim;
}

/*
 * Use a page in every model, and count the ones that lacked it.
 */
static void
use_page(Models *models, PageEvent *event, Policy in_use, ModelCounts *counts)
{
	bool		found;
	KnownPage  *page = hash_search(models->known, &event->page, HASH_ENTER, &found);
	KnownPage  *victims[NUM_MODELS] = {0};

	if (!found)
		page->held_by = 0;
	event->missed_by = ~page->held_by;

	counts->real_hits += event->kind == PAGE_HIT;
	counts->real_misses += event->kind == PAGE_MISSED;
	counts->misses_as_run += !holds(&models->pools[in_use][TODAYS_FACTOR], page);

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		if (!found && models->pools[POLICY_SERVER][factor].evictions == 0)
			counts->early_misses[factor]++;

		for (int policy = 0; policy < NUM_POLICIES; policy++)
		{
			ModelPool  *pool = &models->pools[policy][factor];
			uint8	   *usage;

			if (!holds(pool, page))
			{
				counts->misses[policy][factor]++;
				if (policy == POLICY_PROBATION && pool->evictions < pool->size)
					counts->unsettled_misses[factor]++;
				victims[pool->number] = bring_in(pool, page);
				__builtin_prefetch(victims[pool->number]);
			}
			usage = &pool->usage[page->buffer[pool->number]];
			*usage = Min(*usage + event->times, MAX_USAGE);
		}
	}

	/* Each victim is a cache miss, so we have let the CPU fetch all at once. */
	for (int number = 0; number < NUM_MODELS; number++)
	{
		KnownPage  *victim = victims[number];

		if (victim != NULL && (victim->held_by &= ~(1 << number)) == 0)
			hash_search(models->known, &victim->id, HASH_REMOVE, NULL);
	}
}

/*
 * Take a page out of every model.  As in the server, its buffers go on the
 * freelist if there is one, and otherwise wait for the hand.
 */
static void
drop_page(Models *models, KnownPage *page)
{
	for (int number = 0; number < NUM_MODELS; number++)
	{
		ModelPool  *pool = &models->pools[number / NUM_FACTORS][number % NUM_FACTORS];

		if (!holds(pool, page))
			continue;

		pool->buffers[page->buffer[number]].page = NULL;
		pool->usage[page->buffer[number]] = 0;
		if (has_freelist(pool))
			pool->freelist[pool->num_free++] = page->buffer[number];
	}
	hash_search(models->known, &page->id, HASH_REMOVE, NULL);
}

/*
 * Apply a run of FORK_TRUNCATED events, and return how many there were.  They
 * are sorted by fork, so that one scan of the pages serves them all.
 */
static int
truncate_forks(Models *models, const PageEvent *events, int most)
{
	HASH_SEQ_STATUS scan;
	KnownPage  *page;
	int			count = 0;

	while (count < most && events[count].kind == FORK_TRUNCATED)
		count++;

	hash_seq_init(&scan, models->known);
	while ((page = hash_seq_search(&scan)) != NULL)
	{
		const PageEvent *cut = bsearch(&page->id, events, count, sizeof(PageEvent), compare_forks);

		if (cut != NULL && page->id.block >= cut->page.block)
			drop_page(models, page);
	}
	return count;
}

/*
 * Apply events to all models, and add what they came to to *counts.  "in_use"
 * is the policy under which the real pool hit and missed.  Each use of a page is
 * marked with the models that missed it.
 */
void
csb_run_models(Models *models, EventList *events, Policy in_use, ModelCounts *counts)
{
	for (int i = 0; i < events->count;)
	{
		PageEvent  *event = &events->items[i];

		if (event->kind == FORK_TRUNCATED)
		{
			i += truncate_forks(models, event, events->count - i);
			continue;
		}

		if (event->kind == PAGE_DROPPED)
		{
			KnownPage  *page = hash_search(models->known, &event->page, HASH_FIND, NULL);

			if (page != NULL)
				drop_page(models, page);
		}
		else
			use_page(models, event, in_use, counts);
		i++;
	}
}
