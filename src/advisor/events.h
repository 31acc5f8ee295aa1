/*-------------------------------------------------------------------------
 *
 * events.h
 *	  What the watcher reports, and the models consume.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_EVENTS_H
#define CSB_EVENTS_H

#include "buffer.h"
#include "policy/looks.h"

typedef enum EventKind
{
	PAGE_HIT,					/* it was used, and the real pool had it */
	PAGE_MISSED,				/* it was used, and had to be brought in */
	PAGE_DROPPED,				/* it is gone, and would be from any pool */
	FORK_TRUNCATED,				/* so are all pages of its fork from there on */
} EventKind;

typedef struct PageEvent
{
	PageId		page;			/* must be first */
	uint8		kind;			/* an EventKind */
	uint8		times;			/* how often it was used */

	/* These are only for a hit or a miss. */
	bool		like_ring;		/* could a scan through a ring have made it? */
	uint16		ignored_by;		/* a bit for each model that must ignore it */
	uint16		missed_by;		/* the models set a bit for each that missed */
	RelationFile relation;
} PageEvent;

/* Events of sampled pages, roughly in the order in which they happened */
typedef struct EventList
{
	PageEvent  *items;
	int			count;
	int			capacity;
} EventList;

/* What a process reports when a sequential scan has run out of pages */
typedef struct TableScan
{
	PageTag		tag;			/* of the table's first page */
	uint32		blocks;
	uint8		scans;			/* 1, but 0 from all but one of the processes
								 * of a parallel scan */
	uint8		rings;			/* 1, but 0 for a rescan, which keeps its ring */
} TableScan;

/* The server scans a table through a ring if it is larger than this. */
#define RING_THRESHOLD(buffers) ((buffers) / 4)

/*
 * Would the smallest model, of half the pool, scan a table through a ring?  If
 * not, a scan is like any other use of its pages, which the watcher sees.
 */
static inline bool
matters_to_models(uint32 blocks)
{
	return blocks > RING_THRESHOLD(NBuffers / 2);
}

/* Return the limit for is_sampled() that samples so many pages of a pool. */
static inline uint64
sample_hash_limit(int sample_size)
{
	return ((uint64) sample_size << 32) / NBuffers;
}

static inline bool
is_sampled(PageTag tag, uint64 hash_limit)
{
	return hash_page(tag) >> 32 < hash_limit;
}

/* For sorting and searching by fork; either argument can also be a PageId. */
static inline int
compare_forks(const void *a, const void *b)
{
	uint32		fork_a = ((const PageId *) a)->fork;
	uint32		fork_b = ((const PageId *) b)->fork;

	return (fork_a > fork_b) - (fork_a < fork_b);
}

static inline void
add_event(EventList *list, EventKind kind, PageId page, int times)
{
	PageEvent	event = {.page = page,.kind = kind,.times = Min(times, MAX_USAGE)};

	if (list->count == list->capacity)
	{
		list->capacity *= 2;
		list->items = repalloc(list->items, list->capacity * sizeof(PageEvent));
	}
	list->items[list->count++] = event;
}

static inline void
add_use(EventList *list, EventKind kind, PageId page, RelationFile relation,
		int times, bool like_ring)
{
	add_event(list, kind, page, times);
	list->items[list->count - 1].relation = relation;
	list->items[list->count - 1].like_ring = like_ring;
}

#endif							/* CSB_EVENTS_H */
