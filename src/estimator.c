/*-------------------------------------------------------------------------
 *
 * estimator.c
 *	  How much larger a pool would have had to be to keep a page.
 *
 * A larger pool would hold what the real one holds, and beside that the pages
 * evicted most recently.  So we remember evicted pages in order.  When one
 * returns, the number that were evicted after it and have not returned is the
 * number of further buffers that it needed.  The order is cut into a tier for
 * each larger pool, which makes that count a matter of which tier it is in.
 *
 * We are told only of a sample of the pages, chosen by hash, and so model a
 * pool that is smaller in proportion.  That is the method of Waldspurger et
 * al., "Efficient MRC Construction with SHARDS", FAST 2015.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor.h"
#include "lib/ilist.h"
#include "utils/hsearch.h"

const double csb_size_factors[NUM_FACTORS] = {1.25, 1.5, 2, 3, 4};

/* A page that is in the pool, or is remembered */
typedef struct KnownPage
{
	uint32		key;

	/* Two, if we see it arrive in a buffer before we see it leave the last */
	int			buffers;

	/* If that is zero */
	int			tier;
	dlist_node	node;
} KnownPage;

/* A tier has pages only if those before it are full. */
typedef struct Tier
{
	dlist_head	pages;			/* the most recently evicted first */
	int			room;
} Tier;

struct Estimator
{
	HTAB	   *known;
	Tier		tiers[NUM_FACTORS];
};

/*
 * Start with nothing known.  The real pool holds sample_size sampled pages.
 */
Estimator *
csb_create_estimator(int sample_size)
{
	Estimator  *estimator = palloc(sizeof(Estimator));
	HASHCTL		info = {.keysize = sizeof(uint32),.entrysize = sizeof(KnownPage)};
	int			smaller = sample_size;

	for (int i = 0; i < NUM_FACTORS; i++)
	{
		int			size = (int) (csb_size_factors[i] * sample_size);

		dlist_init(&estimator->tiers[i].pages);
		estimator->tiers[i].room = size - smaller;
		smaller = size;
	}
	estimator->known = hash_create("clocksweep_batch advisor", smaller, &info,
								   HASH_ELEM | HASH_BLOBS);
	return estimator;
}

/* Put a page first in the order, and push the last of each full tier down. */
static void
remember(Estimator *estimator, KnownPage *page)
{
	for (int i = 0; i < NUM_FACTORS; i++)
	{
		Tier	   *tier = &estimator->tiers[i];

		page->tier = i;
		dlist_push_head(&tier->pages, &page->node);
		if (tier->room > 0)
		{
			tier->room--;
			return;
		}
		page = dlist_tail_element(KnownPage, node, &tier->pages);
		dlist_delete(&page->node);
	}
	hash_search(estimator->known, &page->key, HASH_REMOVE, NULL);
}

/* Take a page out of the order, and close the gap from the tiers below. */
static void
withdraw(Estimator *estimator, KnownPage *page)
{
	Tier	   *tiers = estimator->tiers;
	int			gap = page->tier;

	dlist_delete(&page->node);
	for (; gap + 1 < NUM_FACTORS && !dlist_is_empty(&tiers[gap + 1].pages); gap++)
	{
		page = dlist_container(KnownPage, node, dlist_pop_head_node(&tiers[gap + 1].pages));
		page->tier = gap;
		dlist_push_tail(&tiers[gap].pages, &page->node);
	}
	tiers[gap].room++;
}

/*
 * A page was brought into the pool.  Returns the index of the least factor
 * that would have kept it, or NUM_FACTORS.
 */
int
csb_page_arrives(Estimator *estimator, uint32 key)
{
	bool		found;
	KnownPage  *page = hash_search(estimator->known, &key, HASH_ENTER, &found);

	if (!found)
	{
		page->buffers = 1;
		return NUM_FACTORS;
	}

	/* Then it was evicted only a moment ago. */
	if (page->buffers++ > 0)
		return 0;

	withdraw(estimator, page);
	return page->tier;
}

/*
 * A page that arrived has left its buffer.  Unless it was evicted, it is gone
 * from any pool, as when its table is dropped.
 */
void
csb_page_leaves(Estimator *estimator, uint32 key, bool evicted)
{
	KnownPage  *page = hash_search(estimator->known, &key, HASH_FIND, NULL);

	Assert(page != NULL && page->buffers > 0);
	if (--page->buffers > 0)
		return;

	if (evicted)
		remember(estimator, page);
	else
		hash_search(estimator->known, &key, HASH_REMOVE, NULL);
}
