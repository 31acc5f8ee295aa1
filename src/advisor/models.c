/*-------------------------------------------------------------------------
 *
 * models.c
 *	  Models of pools of other sizes, under either policy.
 *
 * Each model is a small pool with a clock sweep of its own, which follows the
 * rules in policy/.  The watcher reports only on a sample of the pages, chosen
 * by a hash, so the models are smaller than the pools they stand for in
 * proportion.  Sampling by hash is from Waldspurger et al., "Efficient MRC
 * Construction with SHARDS", FAST 2015.
 *
 * A list of evicted pages in order would be simpler, but that models LRU.  The
 * clock keeps a page that was hot for several passes after its last use, so
 * where the hot set moves, such a list promises too much.
 *
 * Scans of large tables are replayed from the executor's reports, because what
 * they do depends on the size of the pool; see csb_replay_scan().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "advisor/models.h"
#include "compat.h"
#include "sweep/sweep.h"
#include "utils/hsearch.h"

const double csb_size_factors[NUM_FACTORS] = {0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4};

/* A table only just fits a model if their sizes are within this share. */
#define TIGHT_FIT 0.25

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
	double		ring_pages_due; /* the fraction of a page that rings have yet
								 * to leave behind */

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
	uint64		hash_limit;		/* see is_sampled() */
	ModelPool	pools[NUM_MODELS];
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
 * Create empty models.  The real pool has room for sample_size sampled pages.
 */
Models *
csb_create_models(int sample_size)
{
	Models	   *models = palloc0(sizeof(Models));
	HASHCTL		info = {0};

	info.keysize = sizeof(PageId);
	info.entrysize = sizeof(KnownPage);
	info.hcxt = CurrentMemoryContext;
	models->known = hash_create("clocksweep_batch models", 4 * sample_size, &info,
								HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	models->hash_limit = sample_hash_limit(sample_size);

	for (int number = 0; number < NUM_MODELS; number++)
	{
		ModelPool  *pool = &models->pools[number];

		pool->policy = number / NUM_FACTORS;
		pool->number = number;
		pool->size = (int) (csb_size_factors[number % NUM_FACTORS] * sample_size);
		Assert(pool->size <= PG_UINT16_MAX);

		pool->buffers = palloc0(pool->size * sizeof(ModelBuffer));
		pool->usage = palloc0(pool->size);
		if (pool->policy == POLICY_PROBATION)
			init_probation(&pool->probation, palloc0(probation_memory_size(pool->size)),
						   pool->size);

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
		{
			pool->hand = 0;
			pool->pass++;
		}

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
		if (tick_action(false, pool->usage[buffer]) == TICK_TAKE)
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
 * Use a page so many times in a set of models, which must not be empty.  Returns
 * those among them that lacked it.
 */
static uint16
use_page(Models *models, PageId id, int times, uint16 users, ModelCounts *counts)
{
	bool		found;
	KnownPage  *page = hash_search(models->known, &id, HASH_ENTER, &found);
	KnownPage  *victims[NUM_MODELS] = {0};
	uint16		missed_by;

	if (!found)
		page->held_by = 0;
	missed_by = users & ~page->held_by;

	foreach_model(number, missed_by)
	{
		ModelPool  *pool = &models->pools[number];
		int			factor = number % NUM_FACTORS;

		if (pool->policy == POLICY_SERVER)
			counts->warm_up_misses[factor] += !found && pool->evictions == 0;
		else
			counts->probation_warm_up[factor] += pool->evictions < pool->size;
		victims[number] = bring_in(pool, page);
		__builtin_prefetch(victims[number]);
	}

	foreach_model(number, users)
	{
		uint8	   *usage = &models->pools[number].usage[page->buffer[number]];

		*usage = Min(*usage + times, MAX_USAGE);
	}

	/* Each victim is a cache miss, so we have let the CPU fetch all at once. */
	foreach_model(number, missed_by)
	{
		KnownPage  *victim = victims[number];

		if (victim != NULL && (victim->held_by &= ~(1 << number)) == 0)
			hash_search(models->known, &victim->id, HASH_REMOVE, NULL);
	}
	return missed_by;
}

static void
count_misses(ModelCounts *counts, int number, uint64 misses, Policy in_use)
{
	counts->misses[number / NUM_FACTORS][number % NUM_FACTORS] += misses;
	if (number == model_number(in_use, TODAYS_FACTOR))
		counts->baseline_misses += misses;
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
		ModelPool  *pool = &models->pools[number];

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
 * Apply events to all models, and add their hits and misses to *counts.  "in_use"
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
		{
			uint16		users = ALL_MODELS & ~event->ignored_by;

			counts->real_hits += event->kind == PAGE_HIT;
			counts->real_misses += event->kind == PAGE_MISSED;
			if (users != 0)
				event->missed_by = use_page(models, event->page, event->times,
											users, counts);
			foreach_model(number, event->missed_by)
				count_misses(counts, number, 1, in_use);
		}
		i++;
	}
}

/*
 * Let a scan hit a page, in those models with a ring that hold it.  A ring
 * raises a usage count only from 0 to 1.
 */
static void
hit_through_ring(Models *models, const KnownPage *page, uint16 with_ring,
				 uint32 *hits)
{
	foreach_model(number, page->held_by & with_ring)
	{
		uint8	   *usage = &models->pools[number].usage[page->buffer[number]];

		*usage = Max(*usage, 1);
		hits[number]++;
	}
}

/*
 * Replay a scan page by page.  The models in "without_ring" use each page in
 * the ordinary way.
 */
static void
scan_each_page(Models *models, ScanEvent *scan, uint16 without_ring,
			   uint32 *hits, ModelCounts *counts)
{
	for (PageTag tag = scan->tag; tag.block < scan->blocks; tag.block++)
	{
		PageId		id = page_id(tag);
		KnownPage  *page;

		if (!is_sampled(tag, models->hash_limit))
			continue;
		scan->pages++;

		page = hash_search(models->known, &id, HASH_FIND, NULL);
		if (page != NULL)
			hit_through_ring(models, page, scan->with_ring, hits);
		if (without_ring == 0)
			continue;
		foreach_model(number, use_page(models, id, 1, without_ring, counts))
			scan->misses[number]++;
	}
}

/*
 * Replay a scan for which all models have a ring.  Going by the pages that they
 * hold keeps the work from growing with the table.
 */
static void
scan_held_pages(Models *models, ScanEvent *scan, uint32 *hits)
{
	uint32		fork = page_id(scan->tag).fork;
	HASH_SEQ_STATUS status;
	KnownPage  *page;

	scan->pages = scan->blocks * models->hash_limit >> 32;
	hash_seq_init(&status, models->known);
	while ((page = hash_seq_search(&status)) != NULL)
	{
		if (page->id.fork == fork && page->id.block < scan->blocks)
			hit_through_ring(models, page, ALL_MODELS, hits);
	}
}

/*
 * A ring takes its buffers from the pool, and leaves in them the last pages that
 * it read.  So a table that is scanned often enough becomes resident, a ringful
 * at a time.
 */
static void
leave_rings_behind(Models *models, const ScanEvent *scan)
{
	ModelCounts uncounted = {0};
	PageTag		tag = scan->tag;
	uint16		wanting = 0;

	foreach_model(number, scan->with_ring)
	{
		double	   *due = &models->pools[number].ring_pages_due;

		*due = fmod(*due, 1) +
			Min(scan->ring_size[number % NUM_FACTORS], scan->misses[number]);
		wanting |= (*due >= 1) << number;
	}

	for (tag.block = scan->blocks; wanting != 0 && tag.block-- > 0;)
	{
		PageId		id = page_id(tag);
		KnownPage  *page;
		uint16		lacking;

		if (!is_sampled(tag, models->hash_limit))
			continue;
		page = hash_search(models->known, &id, HASH_FIND, NULL);
		lacking = page != NULL ? wanting & ~page->held_by : wanting;
		if (lacking == 0)
			continue;

		foreach_model(number, use_page(models, id, 1, lacking, &uncounted))
		{
			if (--models->pools[number].ring_pages_due < 1)
				wanting &= ~(1 << number);
		}
	}
}

/*
 * Apply a scan to the models, and add its hits and misses to *counts.
 *
 * If the real pool gave it no ring, the watcher has reported its pages like any
 * others.  That is right for all models that give it none either, so they are
 * left alone.
 */
void
csb_replay_scan(Models *models, ScanEvent *scan, Policy in_use,
				ModelCounts *counts)
{
	uint16		without_ring = had_real_ring(scan) ? ~scan->with_ring : 0;
	uint32		hits[NUM_MODELS] = {0};
	uint32	   *baseline = &scan->misses[model_number(in_use, TODAYS_FACTOR)];

	if (scan->with_ring == ALL_MODELS)
		scan_held_pages(models, scan, hits);
	else
		scan_each_page(models, scan, without_ring, hits, counts);

	foreach_model(number, scan->with_ring)
	{
		ModelPool  *pool = &models->pools[number];

		scan->misses[number] = scan->pages - Min(hits[number], scan->pages);
		if (pool->policy != POLICY_PROBATION)
			continue;
		note_ring_scan(&pool->probation, page_id(scan->tag).fork);
		if (number % NUM_FACTORS < TODAYS_FACTOR &&
			hits[number] > (1 - TIGHT_FIT) * pool->size &&
			scan->pages < (1 + TIGHT_FIT) * pool->size)
			counts->tight_scan_hits[number % NUM_FACTORS] += hits[number];
	}
	leave_rings_behind(models, scan);

	if (had_real_ring(scan))
	{
		scan->real_ring_misses = scan->pages - Min(scan->resident, scan->pages);
		counts->real_ring_misses += scan->real_ring_misses;
		counts->real_hits += scan->resident;
	}

	/*
	 * A table that is once lost to a ring can stay lost.  If real probation
	 * has lost one that its model kept, it must still get the blame.
	 */
	if (in_use == POLICY_PROBATION && scan->real_ring_misses > *baseline)
	{
		counts->excess_scan_misses += scan->real_ring_misses - *baseline;
		*baseline = scan->real_ring_misses;
	}

	foreach_model(number, ALL_MODELS)
	{
		count_misses(counts, number, scan->misses[number], in_use);
		counts->scan_misses[number / NUM_FACTORS][number % NUM_FACTORS] +=
			scan->misses[number];
	}
}

/*
 * Return how many passes the hand has made in the smallest model of the server's
 * policy.
 */
double
csb_model_passes(const Models *models)
{
	const ModelPool *pool = &models->pools[model_number(POLICY_SERVER, 0)];

	return pool->pass + (double) pool->hand / pool->size;
}
