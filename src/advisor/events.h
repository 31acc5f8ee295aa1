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
#include "policy.h"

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
	if (list->count == list->capacity)
	{
		list->capacity *= 2;
		list->items = repalloc(list->items, list->capacity * sizeof(PageEvent));
	}
	list->items[list->count].page = page;
	list->items[list->count].kind = kind;
	list->items[list->count++].times = Min(times, MAX_USAGE);
}

static inline void
add_use(EventList *list, EventKind kind, PageId page, RelationFile relation, int times)
{
	add_event(list, kind, page, times);
	list->items[list->count - 1].relation = relation;
}

#endif							/* CSB_EVENTS_H */
