/*-------------------------------------------------------------------------
 *
 * breakdown.c
 *	  The forecast, relation by relation.
 *
 * This runs in the session that asks, on a copy of the worker's counts.  Each
 * relation's counts are scaled just as the totals are, and whatever the listed
 * ones leave of the totals is the others'.  So the shares add up to the forecast.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "advisor/breakdown.h"
#include "common/hashfn.h"
#include "port/pg_bitutils.h"

/* With fewer sampled uses, a saving's error is over a tenth of pages_in. */
#define FEWEST_USES			100

/*
 * A run of blocks gets its share of the sample, give or take a page or two.  So
 * the counts of a small relation are badly scaled, however often it is used.
 */
#define FEWEST_PAGES		10

/* Reading so many descriptors gives a standard error under 0.6% of the pool. */
#define MAX_PROBES			8192

/* A relation of the table, while we choose those to list */
typedef struct Candidate
{
	int			place;
	double		pages_in;
	uint64		weight;
} Candidate;

static void
add_relation_counts(RelationCounts *total, const RelationCounts *more, int turn)
{
	total->weight += more->weight;
	total->uses += more->uses;
	total->real_misses += more->real_misses;
	total->real_ring_misses += more->real_ring_misses;
	total->baseline_misses += more->baseline_misses;
	for (int model = 0; model < NUM_MODELS; model++)
		total->misses[model] += more->misses[model];
	total->ring_scans += more->ring_scans;

	/* Rotate the bits, since equal block numbers are different pages here. */
	total->pages_used |= more->pages_used << turn | more->pages_used >> (64 - turn);
}

/*
 * Merge the counts of all local files that belong to one table into those of
 * the first.  Files that belong to no table any more are merged too.  This must
 * come before the ranking, as no partition by itself need be among the busiest.
 */
static void
merge_files(RelationTable *table, TableFinder table_of)
{
	Oid			owners[NUM_RELATIONS];
	int			places[NUM_RELATIONS];
	int			count = 0;

	for (int place = 0; place < NUM_RELATIONS; place++)
	{
		RelationFile *file = &table->files[place];
		int			first = 0;

		if (!OidIsValid(file->filenode) || !is_local_file(*file))
			continue;

		/* The new entry ends the search, if no earlier one has its owner. */
		owners[count] = table_of(*file);
		while (owners[first] != owners[count])
			first++;

		if (first == count)
			places[count++] = place;
		else
		{
			add_relation_counts(&table->counts[places[first]],
								&table->counts[place], 1 + place % 63);
			memset(file, 0, sizeof(RelationFile));
		}
	}
}

static int
compare_candidates(const void *a, const void *b)
{
	const Candidate *first = a;
	const Candidate *second = b;

	if (first->pages_in != second->pages_in)
		return first->pages_in > second->pages_in ? -1 : 1;
	return (first->weight < second->weight) - (first->weight > second->weight);
}

/*
 * Put the table's relations in the order of the pages that they brought in, and
 * return how many there are.  *all_pages is set to those of the whole server.
 */
static int
rank_relations(const RelationTable *table, const Totals *totals, Candidate *candidates,
			   double *all_pages)
{
	double		pages_per_miss = (double) totals->misses / Max(totals->models.real_misses, 1);
	int			count = 0;

	for (int place = 0; place < NUM_RELATIONS; place++)
	{
		const RelationCounts *counts = &table->counts[place];

		if (!OidIsValid(table->files[place].filenode))
			continue;
		candidates[count].place = place;
		candidates[count].weight = counts->weight;
		candidates[count++].pages_in = counts->real_misses * pages_per_miss +
			counts->real_ring_misses * PAGES_PER_SAMPLE;
	}
	qsort(candidates, count, sizeof(Candidate), compare_candidates);

	*all_pages = totals->misses + replayed_ring_reads(totals);
	return count;
}

/*
 * Work out a share's savings, and the caveats about them.
 */
static void
estimate_savings(Share *share, const RelationCounts *counts, const AdvisorReport *report)
{
	/* On 15, the reads of rings pass for ones that we did not see. */
	CaveatSet	of_rings = CAVEAT(RING_READS) | (!SERVER_COUNTS_RINGS && report->totals.saw_rings ? CAVEAT(UNSEEN_READS) : 0);
	bool		too_few = !csb_has_estimate(&report->totals) || counts->uses < FEWEST_USES ||
		(PAGES_PER_SAMPLE > 1 && pg_popcount64(counts->pages_used) < FEWEST_PAGES);

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		CaveatSet	caveats = report->worker_caveats | csb_caveats(&report->totals, factor);

		for (int policy = 0; policy < NUM_POLICIES; policy++)
		{
			double		fewer = (double) counts->baseline_misses - counts->misses[model_number(policy, factor)];

			share->saved[policy][factor] = llrint(fewer * csb_pages_per_miss(&report->totals, policy, factor));
		}

		/*
		 * We do not know which relations the unmodelled rings have read, so
		 * that caveat goes only on the row of the unlisted ones.
		 */
		if (OidIsValid(share->file.filenode))
			caveats &= ~of_rings;
		share->caveats[factor] = too_few ? caveats | CAVEAT(TOO_FEW_SAMPLES) : caveats;
	}
}

/*
 * Estimate the buffers of each share, from a descriptor in each of MAX_PROBES
 * stretches of the pool.  The worker's sample is too small for that.  We take no
 * locks, so a torn tag can give a buffer to the wrong share.
 */
static void
estimate_buffers(const RelationTable *table, Share *const *share_at, Share *others)
{
	int			stretch = (NBuffers - 1) / MAX_PROBES + 1;

	for (int64 first = 0; first < NBuffers; first += stretch)
	{
		int			length = Min(stretch, NBuffers - first);

		/* A fixed offset could fall in step with a table and its index. */
		BufferDesc *buf = GetBufferDescriptor(first + murmurhash32(first) % length);
		int			place;

		if (!state_has_page(buffer_state(buf)))
			continue;
		place = csb_find_relation(table, relation_of(buffer_tag(buf)));
		(place >= 0 && share_at[place] ? share_at[place] : others)->buffers += length;
	}
}

/*
 * Choose just one file to prewarm, since a second might not fit beside it.
 */
static void
choose_prewarming(Breakdown *breakdown, const RelationTable *table,
				  const AdvisorReport *report)
{
	const Totals *totals = &report->totals;
	CaveatSet	of_probation = CAVEAT(PROBATION_LEARNING) |
		CAVEAT(PROBATION_VARIES) | CAVEAT(TIGHT_FIT);

	/* The estimate rests on the smallest model of the server's policy. */
	if (report->worker_caveats != 0 || (csb_caveats(totals, 0) & ~of_probation))
		return;

	for (int place = 0; place < NUM_RELATIONS; place++)
	{
		double		percent = 100 * csb_prewarm_saving(table, place, &totals->models) /
			Max(totals->models.baseline_misses, 1);

		if (percent > breakdown->prewarm_percent)
		{
			breakdown->to_prewarm.file = table->files[place];
			breakdown->prewarm_percent = percent;
		}
	}
}

/*
 * Return the shares of the forecast since the last reset.  They are valid only
 * if the advisor has results.  There is a share for each file, or for each table
 * if table_of is given; the shares' buffers are not estimated then.
 */
Breakdown *
csb_break_down_forecast(TableFinder table_of)
{
	Breakdown  *breakdown = palloc0(sizeof(Breakdown));
	RelationTable *table = palloc(sizeof(RelationTable));
	AdvisorReport report;
	const ModelCounts *models = &report.totals.models;
	Candidate	candidates[NUM_RELATIONS];
	Share	   *share_at[NUM_RELATIONS] = {0};
	Share	   *others;
	RelationCounts rest = {0};
	double		rest_pages;
	int			count;

	csb_read_relations(&report, table);
	breakdown->state = report.state;
	if (!advisor_has_results(report.state))
		return breakdown;

	choose_prewarming(breakdown, table, &report);
	if (table_of != NULL)
		merge_files(table, table_of);
	count = rank_relations(table, &report.totals, candidates, &rest_pages);
	breakdown->has_estimate = csb_has_estimate(&report.totals);
	breakdown->listed = Min(count, MAX_LISTED);
	others = &breakdown->shares[breakdown->listed];

	rest.uses = models->real_hits + models->real_misses + models->real_ring_misses;
	rest.pages_used = PG_UINT64_MAX;
	rest.baseline_misses = models->baseline_misses;
	memcpy(rest.misses, models->misses, sizeof(rest.misses));

	for (int i = 0; i < breakdown->listed; i++)
	{
		int			place = candidates[i].place;
		const RelationCounts *counts = &table->counts[place];
		Share	   *share = share_at[place] = &breakdown->shares[i];

		share->file = table->files[place];
		share->pages_in = llrint(candidates[i].pages_in);
		share->scanned = counts->ring_scans > 0;
		estimate_savings(share, counts, &report);

		rest_pages -= candidates[i].pages_in;
		rest.uses -= counts->uses;
		rest.baseline_misses -= counts->baseline_misses;
		for (int model = 0; model < NUM_MODELS; model++)
			rest.misses[model] -= counts->misses[model];
	}

	others->pages_in = llrint(rest_pages);
	for (int i = breakdown->listed; i < count; i++)
		others->scanned |= table->counts[candidates[i].place].ring_scans > 0;
	estimate_savings(others, &rest, &report);
	if (table_of == NULL)
		estimate_buffers(table, share_at, others);

	pfree(table);
	return breakdown;
}
