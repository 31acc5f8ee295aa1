/*-------------------------------------------------------------------------
 *
 * sample.c
 *	  Seeing hits on the sampled pages, and seeing those pages dropped.
 *
 * A hit leaves no trace but a higher usage count.  So in each round we read the
 * count of every sampled page, and whatever it is above what the sweep would
 * have left is taken for hits.
 *
 * A count of 5 cannot rise, so in a pool that holds everything we would soon
 * see nothing, and conclude that a smaller pool would do as well.  We
 * therefore lower a 5 to 4, as a tick would.  The next hit restores it.  If
 * the hand comes first, the page would be evicted a pass early, so then we
 * give the count back.
 *
 * We read descriptors without their locks, and so can be misled about one page
 * for one round.  A write is a compare-and-swap of the state that we read
 * before the tag.  It can land on another page only if the buffer is reused,
 * and gets to the very same state, in the instant between; that page then has
 * a count that is off by one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/sample.h"
#include "clock.h"
#include "sweep/sweep.h"

/* How many descriptors ahead we ask the CPU to fetch */
#define PREFETCH_DISTANCE		16

/* The size of Sample.usual_uses; two forks that share an entry mislead us a little */
#define NUM_FORK_HASHES 4096

/* A sampled page in the pool, as we last saw it */
typedef struct SampledPage
{
	PageId		page;
	int			buf_id;
	uint8		usage;
	SweepMark	mark;
	uint8		generation;		/* the buffer's, when the page arrived */
	bool		lowered;		/* is its count one too low, by our doing? */
	bool		was_hot;		/* has its count ever been above 1? */

	/*
	 * Ticks whose effect we have seen already, although the watcher has yet
	 * to report them.  It stays a little behind each hand, because a tick is
	 * claimed some time before it is applied.
	 */
	uint8		ticks_to_come;
} SampledPage;

/* A hand's travel as whole passes and a rest, to save a division per buffer */
typedef struct Arc
{
	int			passes;			/* capped at more than any usage count lasts */
	int			first;			/* the buffer at which the rest begins */
	int			length;
} Arc;

/* What the check of each page needs to know */
typedef struct Ticks
{
	const Ageing *ageing;
	Arc			server;
	Arc			ours;
} Ticks;

struct Sample
{
	bool		has_been_filled;	/* is the first round over? */
	int			count;
	int			capacity;
	SampledPage *pages;
	SampledPage *gone;			/* those that left since the last round */

	/* How often a query seems to pin a page of each fork; see count_uses() */
	uint8		usual_uses[NUM_FORK_HASHES];
};

/*
 * Create an empty sample, such that a full pool has about "size" pages in it.
 */
Sample *
csb_create_sample(int size)
{
	Sample	   *sample = palloc0(sizeof(Sample));

	/*
	 * Leave room for pages that have left, but are listed until the next
	 * round.
	 */
	sample->capacity = 3 * size;
	sample->pages = palloc(sample->capacity * sizeof(SampledPage));
	sample->gone = palloc(sample->capacity * sizeof(SampledPage));

	return sample;
}

/*
 * Return how often a page was used, if its count has risen by "hits" to "usage".
 *
 * One query can pin a page several times, and a count that has reached the
 * limit hides how often.  We then go by the latest page of the same fork that
 * did show it.  The page's own past is a worse guide: a hot page stays at the
 * limit, so we would never notice that the queries have changed.
 */
static int
count_uses(Sample *sample, PageId page, int hits, int usage)
{
	uint8	   *usual = &sample->usual_uses[page.fork % NUM_FORK_HASHES];

	if (usage < MAX_USAGE)
		*usual = hits;
	return Max(hits, *usual);
}

/*
 * Report the misses of pages that have arrived, and start to follow them.
 */
void
csb_add_to_sample(Sample *sample, const ArrivalList *arrivals, EventList *events)
{
	for (int i = 0; i < arrivals->count; i++)
	{
		const Arrival *arrival = &arrivals->items[i];
		int			uses = Max(arrival->uses, 1);
		SampledPage entry = {
			.page = arrival->page,
			.buf_id = arrival->buf_id,
			.usage = arrival->usage,
			.mark = arrival->mark,
			.generation = arrival->mark.generation,
			.was_hot = arrival->uses > 1,
			.ticks_to_come = arrival->tick_to_come,
		};

		if (sample->count < sample->capacity)
			sample->pages[sample->count++] = entry;
		if (arrival->by_ring)
			continue;

		/* The first round's counts are old, and say nothing about one query. */
		if (sample->has_been_filled)
			uses = count_uses(sample, arrival->page, uses, arrival->usage);
		add_use(events, PAGE_MISSED, arrival->page, arrival->relation, uses,
				arrival->uses <= 1);
	}
	sample->has_been_filled = true;
}

/*
 * Return whether a buffer still holds a sampled page, and its state in *state.
 */
static inline bool
still_there(const SampledPage *entry, BufferState *state)
{
	BufferDesc *buf = GetBufferDescriptor(entry->buf_id);
	PageId		page;

	*state = buffer_state(buf);
	pg_read_barrier();
	page = page_id(buffer_tag(buf));

	return state_has_page(*state) &&
		page.fork == entry->page.fork && page.block == entry->page.block;
}

static Arc
arc_of(Travel travel)
{
	Arc			arc;

	arc.passes = Min((travel.to - travel.from) / NBuffers, 2 * MAX_USAGE);
	arc.first = travel.from % NBuffers;
	arc.length = (travel.to - travel.from) % NBuffers;
	return arc;
}

/*
 * Return how many ticks a buffer got while a hand went through an arc.
 */
static inline int
ticks_for_buffer(const Arc *arc, int buf_id)
{
	int			ahead = buf_id - arc->first;

	return arc->passes + ((ahead < 0 ? ahead + NBuffers : ahead) < arc->length);
}

/*
 * Return the usage count that a page would have now if nobody had used it.
 * That is negative if the sweep would have evicted it.
 */
static int
usage_if_unused(const SampledPage *entry, SweepMark mark, const Ticks *ticks)
{
	int			usage = entry->usage + entry->ticks_to_come;

	if (!ticks->ageing->probation)
		return usage - ticks_for_buffer(&ticks->server, entry->buf_id) -
			ticks_for_buffer(&ticks->ours, entry->buf_id);

	/*
	 * The buffer was chosen as a victim, which reset its mark, but someone
	 * pinned the page in time to keep it.  Its count was 0 then.
	 */
	if (mark.generation != entry->mark.generation)
		return -mark.removed;
	return usage - (mark.removed + REMOVED_WRAPS_AT - entry->mark.removed) % REMOVED_WRAPS_AT;
}

/*
 * Change a page's usage count, unless someone is changing its header just now.
 */
static bool
try_set_usage(SampledPage *entry, BufferState state, int usage)
{
	if (state_is_locked(state) ||
		!buffer_try_set_usage(GetBufferDescriptor(entry->buf_id), state, usage))
		return false;

	entry->usage = usage;
	return true;
}

/*
 * Undo our lowering of a page's count.  A count of zero stays, since a sweeper
 * or the background writer may be acting on it.
 */
static void
give_back(SampledPage *entry, BufferState state)
{
	int			usage = state_usage(state);

	if (usage == 0 || usage >= MAX_USAGE || try_set_usage(entry, state, usage + 1))
		entry->lowered = false;
}

/*
 * Report the hits on a page since the last round, and keep its next one visible.
 */
static void
check_page(Sample *sample, SampledPage *entry, BufferState state,
		   SweepMark mark, const Ticks *ticks, EventList *events)
{
	const Ageing *ageing = ticks->ageing;
	int			usage = state_usage(state);
	int			hits = ageing->policy_changed ? 0 : usage - usage_if_unused(entry, mark, ticks);

	/*
	 * A ring raises a count only from 0 to 1.  Probation sets any count to 1
	 * at a look, so there the count must also have been 0.
	 */
	bool		like_ring = usage <= 1 && (!ageing->probation || entry->usage == 0);

	if (hits > 0)
		add_use(events, PAGE_HIT, entry->page,
				relation_of(buffer_tag(GetBufferDescriptor(entry->buf_id))),
				count_uses(sample, entry->page, hits, usage), like_ring);

	/*
	 * There is no lowering left to undo if a hit has raised the count again.
	 * Nor is there after a look by probation, which treats a 4 as it does a
	 * 5.
	 */
	if (hits > 0 || (ageing->probation && usage < entry->usage))
		entry->lowered = false;

	entry->ticks_to_come = Min(Max(-hits, 0), MAX_USAGE);
	entry->was_hot |= usage > 1 || hits > 1;
	entry->usage = usage;
	entry->mark = mark;

	if (usage == MAX_USAGE)
		entry->lowered = try_set_usage(entry, state, MAX_USAGE - 1);
	else if (entry->lowered && usage < MAX_USAGE - 1)
		give_back(entry, state);
}

/*
 * Judge whether a page that has left was dropped, rather than evicted.
 * "passes" is the most ticks that the server's hand can have given its buffer.
 */
static bool
was_dropped(const SampledPage *entry, uint64 passes)
{
	BufferState state = buffer_state(GetBufferDescriptor(entry->buf_id));

	/* Our sweep marks the buffers that it takes. */
	if (mark_of(entry->buf_id).generation != entry->generation)
		return false;

	/* A victim is empty for a moment too, but then it is pinned. */
	if (!state_has_page(state) && !state_is_pinned(state))
		return true;

	/*
	 * The buffer has been reused.  The server's sweep would have had to age
	 * it to zero first, and a ring gives up a buffer whose count it finds
	 * above 1.  The present count would not tell us that, since probation
	 * keeps even hot pages at 1 or 0.
	 */
	return entry->usage >= passes && entry->was_hot;
}

static int
compare_events(const void *a, const void *b)
{
	uint32		block_a = ((const PageEvent *) a)->page.block;
	uint32		block_b = ((const PageEvent *) b)->page.block;
	int			order = compare_forks(a, b);

	return order != 0 ? order : (block_a > block_b) - (block_a < block_b);
}

/*
 * The events from "first" on are of dropped pages.  A larger pool would have
 * lost more of their relations, so add an event for each fork that says where
 * it was cut.
 *
 * We cannot know that exactly.  If none of a fork's pages is left in the
 * sample, we take the whole fork to be gone.  Otherwise we cut at its first
 * dropped page beyond all that are left.  So if we have mistaken an eviction
 * for a drop, the models lose few pages by it.
 */
static void
report_truncations(const Sample *sample, EventList *events, int first)
{
	int			count = events->count - first;
	PageEvent  *dropped = palloc(count * sizeof(PageEvent));
	PageEvent  *ends = palloc(count * sizeof(PageEvent));
	int			forks = 0;

	memcpy(dropped, events->items + first, count * sizeof(PageEvent));
	qsort(dropped, count, sizeof(PageEvent), compare_events);

	/* For each fork, find the block just past the pages that are left. */
	for (int i = 0; i < count; i++)
	{
		if (forks == 0 || compare_forks(&ends[forks - 1], &dropped[i]) != 0)
		{
			ends[forks] = dropped[i];
			ends[forks++].page.block = 0;
		}
	}
	for (int i = 0; i < sample->count; i++)
	{
		const PageId *left = &sample->pages[i].page;
		PageEvent  *end = bsearch(left, ends, forks, sizeof(PageEvent), compare_forks);

		if (end != NULL)
			end->page.block = Max(end->page.block, left->block + 1);
	}

	for (int fork = 0, i = 0; fork < forks; fork++)
	{
		PageId		end = ends[fork].page;
		bool		reported = false;

		for (; i < count && dropped[i].page.fork == end.fork; i++)
		{
			if (!reported && dropped[i].page.block >= end.block)
			{
				add_event(events, FORK_TRUNCATED, end.block == 0 ? end : dropped[i].page, 0);
				reported = true;
			}
		}
	}

	pfree(dropped);
	pfree(ends);
}

/*
 * Report what has happened to the sampled pages, and forget those that have
 * left.  Returns how many were dropped.
 */
int
csb_check_sample(Sample *sample, const Ageing *ageing, EventList *events)
{
	Ticks		ticks = {ageing, arc_of(ageing->server), arc_of(ageing->ours)};
	int			gone = 0;
	int			first_drop;
	int			dropped;
	uint64		server_travel;
	uint64		passes;

	for (int i = 0; i < sample->count; i++)
	{
		SampledPage *entry = &sample->pages[i];
		SweepMark	mark = mark_of(entry->buf_id);
		BufferState state;

		/*
		 * The sample is scattered over the pool, so each read is a cache
		 * miss.
		 */
		if (i + PREFETCH_DISTANCE < sample->count)
			__builtin_prefetch(GetBufferDescriptor(entry[PREFETCH_DISTANCE].buf_id));

		/*
		 * Probation lowers the count before it records that in the mark, and
		 * we read the mark first.  So the count can be lower than the mark
		 * explains, but never higher, which would pass for a hit.
		 */
		pg_read_barrier();
		if (still_there(entry, &state))
		{
			check_page(sample, entry, state, mark, &ticks, events);
			if (gone > 0)
				sample->pages[i - gone] = *entry;
		}
		else
			sample->gone[gone++] = *entry;
	}
	sample->count -= gone;

	/* Read the hand anew, since we may have been descheduled for any time. */
	server_travel = csb_servers_hand() - ageing->server.from;
	passes = server_travel == 0 ? 0 : server_travel / NBuffers + 1;

	first_drop = events->count;
	for (int i = 0; i < gone; i++)
	{
		if (was_dropped(&sample->gone[i], passes))
			add_event(events, PAGE_DROPPED, sample->gone[i].page, 0);
	}

	dropped = events->count - first_drop;
	if (dropped > 0)
		report_truncations(sample, events, first_drop);
	return dropped;
}

/*
 * Count the sampled pages of a table that are in the pool, and those among them
 * whose usage count is 0 or 1.
 */
void
csb_count_in_sample(const Sample *sample, uint32 fork, uint32 blocks,
					int *resident, int *cold)
{
	*resident = *cold = 0;
	for (int i = 0; i < sample->count; i++)
	{
		const SampledPage *entry = &sample->pages[i];

		if (entry->page.fork == fork && entry->page.block < blocks)
		{
			++*resident;
			*cold += entry->usage <= 1;
		}
	}
}

/*
 * Give back all the counts that we have lowered, because we are stopping.
 */
void
csb_return_counts(Sample *sample)
{
	for (int i = 0; i < sample->count; i++)
	{
		BufferState state;

		if (sample->pages[i].lowered && still_there(&sample->pages[i], &state))
			give_back(&sample->pages[i], state);
	}
}
