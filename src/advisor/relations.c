/*-------------------------------------------------------------------------
 *
 * relations.c
 *	  Counting the models' misses for each of the busiest relations.
 *
 * There can be any number of relations, and the table is of a fixed size.  A
 * relation that finds its set full displaces the one of least weight, and takes
 * over that weight, but none of the counts.  So the rarely used ones displace
 * each other, and a busy one soon outweighs them, however late it comes.  This
 * is Space-Saving, from Metwally et al., "Efficient Computation of Frequent and
 * Top-k Elements in Data Streams", ICDT 2005.
 *
 * A relation is known by its file, so one that is truncated or rewritten starts
 * afresh.  The caller sees to any locking.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/relations.h"
#include "port/pg_bitutils.h"

/* Pages in neighbouring buffers of a ring are seldom further apart than this. */
#define RING_SPREAD		64

static inline bool
same_file(const RelationFile *a, const RelationFile *b)
{
	return memcmp(a, b, sizeof(RelationFile)) == 0;
}

/* Return the first place of a relation's set. */
static inline int
first_place(RelationFile file)
{
	return (hash_relation(file) >> (64 - RELATION_SET_BITS)) * RELATIONS_PER_SET;
}

/*
 * Return a relation's place in the table, or -1 if it has none.
 */
int
csb_find_relation(const RelationTable *table, RelationFile file)
{
	int			first = first_place(file);

	for (int place = first; place < first + RELATIONS_PER_SET; place++)
	{
		if (same_file(&table->files[place], &file))
			return place;
	}
	return -1;
}

/*
 * Return a relation's counts, making room for them if need be.  An event that
 * has no weight displaces nothing, so then the result can be NULL.
 */
static RelationCounts *
enter_relation(RelationTable *table, RelationFile file, int weight)
{
	RelationCounts *counts = table->counts;
	int			place = csb_find_relation(table, file);

	if (place < 0)
	{
		int			first = first_place(file);
		uint64		inherited;

		place = first;
		for (int other = first + 1; other < first + RELATIONS_PER_SET; other++)
		{
			if (counts[other].weight < counts[place].weight)
				place = other;
		}
		if (weight == 0 && counts[place].weight > 0)
			return NULL;

		/* Only an empty place is to have no weight. */
		inherited = Max(counts[place].weight, 1);
		memset(&counts[place], 0, sizeof(RelationCounts));
		counts[place].weight = inherited;
		table->files[place] = file;
	}

	counts[place].weight += weight;
	return &counts[place];
}

/*
 * Count the pages that a round has seen in rings.
 *
 * A page also passes for a ring's if it got the buffer of one whose drop we did
 * not see.  Over days that would have every busy table scanned, so we count
 * only those that are in a run of blocks.
 */
static void
count_ring_pages(RelationTable *table, const Round *round)
{
	for (int i = 1; i < Min(round->ring_pages, MAX_RING_SIGHTINGS); i++)
	{
		const RingSighting *page = &round->ring_sightings[i];
		const RingSighting *previous = page - 1;
		RelationCounts *counts;

		if (!same_file(&page->relation, &previous->relation) ||
			Max(page->block, previous->block) - Min(page->block, previous->block) > RING_SPREAD)
			continue;

		counts = enter_relation(table, page->relation, 1);
		counts->clean_in_rings += !page->dirty;
		counts->dirty_in_rings += page->dirty;
	}
}

/*
 * Count the events of a round, once the models have been run on them.
 */
void
csb_count_relations(RelationTable *table, const Round *round)
{
	int			as_run = model_number(round->probation ? POLICY_PROBATION : POLICY_SERVER, TODAYS_FACTOR);

	for (int i = 0; i < round->events.count; i++)
	{
		const PageEvent *event = &round->events.items[i];
		bool		missed = event->kind == PAGE_MISSED;
		RelationCounts *counts;

		if (!missed && event->kind != PAGE_HIT)
			continue;
		counts = enter_relation(table, event->relation, missed || event->missed_by != 0);
		if (counts == NULL)
			continue;

		counts->uses++;
		counts->pages_used |= UINT64CONST(1) << (mix_bits(event->page.block) >> 58);
		counts->real_misses += missed;
		counts->misses_as_run += (event->missed_by >> as_run) & 1;
		for (uint32 models = event->missed_by; models != 0; models &= models - 1)
			counts->misses[pg_rightmost_one_pos32(models)]++;
	}

	count_ring_pages(table, round);
}
