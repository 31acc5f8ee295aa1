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

/* With so many sampled uses, a saving is out by about a tenth of pages_in. */
#define FEWEST_USES			100

/*
 * A run of blocks gets its share of the sample, give or take a page or two.  So
 * the counts of a small relation are badly scaled, however often it is used.
 */
#define FEWEST_PAGES		10

/* A page can pass for a ring's by chance, so we want to have seen this many. */
#define FEWEST_IN_RINGS		16

/* Reading so many descriptors gives a standard error under 0.6% of the pool. */
#define MAX_PROBES			8192

/* A relation of the table, while we choose those to list */
typedef struct Candidate
{
	int			place;
	double		pages_in;
	uint64		weight;
} Candidate;

/*
 * Return how many pages of a relation we saw rings read.  A bulk write has a ring
 * too, but nearly all of the pages in that are dirty.
 */
static uint64
read_by_rings(const RelationCounts *counts)
{
	if (counts->clean_in_rings < Max(FEWEST_IN_RINGS, counts->dirty_in_rings / 2))
		return 0;
	return counts->clean_in_rings;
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
 *
 * We see few of a ring's pages, so we divide the rings' reads among the scanned
 * relations, in proportion to those that we did see.  That is rough, since we
 * see more of a slow scan than of a fast one.
 */
static int
rank_relations(const RelationTable *table, const Totals *totals, Candidate *candidates,
			   double *all_pages)
{
	double		pages_per_miss = (double) totals->misses / Max(totals->models.real_misses, 1);
	double		ring_reads = totals->io.reads - csb_modelled_reads(totals);
	uint64		sightings = 0;
	int			count = 0;

	if (SERVER_COUNTS_RINGS)
		ring_reads = Min(ring_reads, totals->io.ring_reads);
	for (int place = 0; place < NUM_RELATIONS; place++)
		sightings += read_by_rings(&table->counts[place]);

	for (int place = 0; place < NUM_RELATIONS; place++)
	{
		const RelationCounts *counts = &table->counts[place];

		if (!OidIsValid(table->files[place].filenode))
			continue;
		candidates[count].place = place;
		candidates[count].weight = counts->weight;
		candidates[count++].pages_in = counts->real_misses * pages_per_miss +
			ring_reads * read_by_rings(counts) / Max(sightings, 1);
	}
	qsort(candidates, count, sizeof(Candidate), compare_candidates);

	*all_pages = totals->misses + (sightings > 0 ? ring_reads : 0);
	return count;
}

/*
 * Work out a share's savings, and the doubts about them.
 */
static void
estimate_savings(Share *share, const RelationCounts *counts, const AdvisorReport *report)
{
	/* On 15, the reads of rings pass for ones that we did not see. */
	Doubts		of_rings = DOUBT(RING_READS) | (!SERVER_COUNTS_RINGS && report->totals.saw_rings ? DOUBT(UNSEEN_READS) : 0);
	bool		too_few = !csb_has_estimate(&report->totals) || counts->uses < FEWEST_USES ||
		(PAGES_PER_SAMPLE > 1 && pg_popcount64(counts->pages_used) < FEWEST_PAGES);

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		Doubts		doubts = report->worker_doubts | csb_doubts(&report->totals, factor);

		for (int policy = 0; policy < NUM_POLICIES; policy++)
		{
			double		fewer = (double) counts->misses_as_run - counts->misses[model_number(policy, factor)];

			share->saved[policy][factor] = llrint(fewer * csb_pages_per_miss(&report->totals, policy, factor));
		}

		/*
		 * Ring reads cast doubt only on the relations that have them, and
		 * must not hide the graver doubt that we have too few samples.
		 */
		if (too_few || (!share->scanned && OidIsValid(share->file.filenode)))
			doubts &= ~of_rings;
		else if (share->scanned && (doubts & of_rings))
			doubts = (doubts & ~of_rings) | DOUBT(RING_READS);
		share->doubts[factor] = too_few ? doubts | DOUBT(TOO_FEW_SAMPLES) : doubts;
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
 * Return the shares of the forecast since the last reset.  They are valid only
 * if the advisor has results.
 */
Breakdown *
csb_break_down_forecast(void)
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

	count = rank_relations(table, &report.totals, candidates, &rest_pages);
	breakdown->has_estimate = csb_has_estimate(&report.totals);
	breakdown->listed = Min(count, MAX_LISTED);
	others = &breakdown->shares[breakdown->listed];

	rest.uses = models->real_hits + models->real_misses;
	rest.pages_used = PG_UINT64_MAX;
	rest.misses_as_run = models->misses_as_run;
	memcpy(rest.misses, models->misses, sizeof(rest.misses));

	for (int i = 0; i < breakdown->listed; i++)
	{
		int			place = candidates[i].place;
		const RelationCounts *counts = &table->counts[place];
		Share	   *share = share_at[place] = &breakdown->shares[i];

		share->file = table->files[place];
		share->pages_in = llrint(candidates[i].pages_in);
		share->scanned = read_by_rings(counts) > 0;
		estimate_savings(share, counts, &report);

		rest_pages -= candidates[i].pages_in;
		rest.uses -= counts->uses;
		rest.misses_as_run -= counts->misses_as_run;
		for (int model = 0; model < NUM_MODELS; model++)
			rest.misses[model] -= counts->misses[model];
	}

	others->pages_in = llrint(rest_pages);
	for (int i = breakdown->listed; i < count; i++)
		others->scanned |= read_by_rings(&table->counts[candidates[i].place]) > 0;
	estimate_savings(others, &rest, &report);
	estimate_buffers(table, share_at, others);

	pfree(table);
	return breakdown;
}
