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

/*
 * We advise prewarming a table only after FEWEST_SCANS scans of it, and only if
 * at most one in SCANS_PER_LATE_ONE came too late to keep its pages in the pool.
 */
#define FEWEST_SCANS		10
#define SCANS_PER_LATE_ONE	50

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

		/* A weight of zero would mark the place as empty. */
		inherited = Max(counts[place].weight, 1);
		memset(&counts[place], 0, sizeof(RelationCounts));
		counts[place].weight = inherited;
		table->files[place] = file;
	}

	counts[place].weight += weight;
	return &counts[place];
}

/* Has the smallest model's hand made a whole pass since a relation's last scan? */
static bool
scan_is_overdue(const RelationTable *table, const RelationCounts *counts)
{
	return table->passes - counts->passes >= 1;
}

static void
count_scan(RelationTable *table, const ScanEvent *scan, int baseline)
{
	int			weight = Max(scan->misses[0], scan->real_ring_misses) + 1;
	RelationCounts *counts = enter_relation(table, relation_of(scan->tag), weight);

	if (had_real_ring(scan))
	{
		if (counts->ring_scans > 0 && scan_is_overdue(table, counts))
			counts->late_scans++;
		counts->passes = table->passes;
		counts->ring_scans++;
		counts->blocks = scan->blocks;
		counts->last_ring_misses = scan->real_ring_misses;
		counts->uses += scan->pages;
		counts->pages_used = PG_UINT64_MAX;
	}
	counts->real_ring_misses += scan->real_ring_misses;
	counts->baseline_misses += scan->misses[baseline];
	for (int number = 0; number < NUM_MODELS; number++)
		counts->misses[number] += scan->misses[number];
}

/*
 * Count the events of a round, once the models have been run on them.
 */
void
csb_count_relations(RelationTable *table, const Round *round)
{
	int			baseline = model_number(round->probation ? POLICY_PROBATION : POLICY_SERVER, TODAYS_FACTOR);
	ListCell   *cell;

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
		counts->baseline_misses += (event->missed_by >> baseline) & 1;
		foreach_model(number, event->missed_by)
			counts->misses[number]++;
	}

	table->passes = round->model_passes;
	foreach(cell, round->scans)
		count_scan(table, lfirst(cell), baseline);
}

/*
 * Return how many sampled misses it would have saved to read a scanned table
 * into the pool once, or 0 if we cannot tell that it would save any.
 *
 * If the table takes at most half of the pool, the other pages are left at least
 * as much as the smallest model has.  So they would miss no more than in that
 * model, and the hand would move no faster.  A page that only rings hit stays in
 * the pool if it is hit once in each pass.  No model speaks for a larger table.
 */
double
csb_prewarm_saving(const RelationTable *table, int place, const ModelCounts *all)
{
	const RelationCounts *counts = &table->counts[place];
	const uint64 *misses = all->misses[POLICY_SERVER];
	double		displaced;
	double		saved;

	if (counts->blocks > (1 - csb_size_factors[0]) * NBuffers ||
		counts->ring_scans < FEWEST_SCANS || scan_is_overdue(table, counts) ||
		counts->late_scans > counts->ring_scans / SCANS_PER_LATE_ONE)
		return 0;

	/* Do not count the pages that have become resident meanwhile. */
	saved = Min(counts->real_ring_misses, counts->last_ring_misses * counts->ring_scans);
	displaced = (double) (misses[0] - counts->misses[0]) -
		(misses[TODAYS_FACTOR] - counts->misses[TODAYS_FACTOR]);
	return Max(saved - Max(displaced, 0), 0);
}
