/*-------------------------------------------------------------------------
 *
 * trust.c
 *	  How far the advisor's results can be believed, and why not further.
 *
 * Each doubt has an estimate of the reads that it affects.  It becomes a caveat
 * when those are a material share of a row's.  The counts are cumulative, so a
 * caveat about some past event fades as more is read, and goes with a reset.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/xlogrecord.h"
#include "access/xlogrecovery.h"
#include "advisor/advisor.h"
#include "settings.h"
#include "utils/timestamp.h"

/* A doubt is material if it affects more than this share of a row's reads. */
#define MATERIAL		0.04

/*
 * Where next to nothing is read, any error is a large share of it.  So take the
 * reads to be at least this many, and at least this share of the hits we saw.
 */
#define FEWEST_READS	1000
#define FEWEST_PER_HIT	0.01

/* An estimate takes this many sampled events. */
#define FEWEST_SAMPLES	1000

/* In the order of precedence */
typedef enum Caveat
{
	CAVEAT_NOT_RUNNING,
	CAVEAT_BEHIND,
	CAVEAT_LATE,
	CAVEAT_REPLAY,
	CAVEAT_STATISTICS_RESET,
	CAVEAT_STATISTICS_LATE,
	CAVEAT_DROPPED,
	CAVEAT_LEARNING,
	CAVEAT_RING_READS,
	CAVEAT_RING_HITS,
	CAVEAT_TOO_FEW_SAMPLES,
	CAVEAT_UNSEEN_READS,
	CAVEAT_MODEL_MISMATCH,
} Caveat;

#define NUM_CAVEATS (CAVEAT_MODEL_MISMATCH + 1)

typedef struct CaveatWords
{
	const char *code;
	const char *cause;
	const char *remedy;
} CaveatWords;

#if SERVER_COUNTS_RINGS
#define UNSEEN_READS_CAUSE "its worker was stopped, or they were made before counting began"
#else
#define UNSEEN_READS_CAUSE "they were by large scans, by vacuum or of temporary tables, or its worker was stopped"
#endif

static const CaveatWords caveats[] = {
	[CAVEAT_NOT_RUNNING] = {
		.code = "not_running",
		.cause = "The advisor's worker is not running, so these figures are old.",
		.remedy = "See the server log.",
	},
	[CAVEAT_BEHIND] = {
		.code = "behind",
		.cause = "The advisor's worker is overdue, so these figures are old.",
		.remedy = "Look again shortly; if this lasts, the worker is stopped or gets no CPU time.",
	},
	[CAVEAT_LATE] = {
		.code = "late",
		.cause = "The pool turned over faster than the advisor's worker could follow.",
		.remedy = "Call clocksweep_batch_reset_advice() under steady load, and look again later.",
	},
	[CAVEAT_REPLAY] = {
		.code = "replay",
		.cause = "The replay of WAL uses many pages, which it can restore without a read, and the models cannot tell those from reads.",
		.remedy = "Go by observed_reads, or look again when queries do most of the reading.",
	},
	[CAVEAT_STATISTICS_RESET] = {
		.code = "statistics_reset",
		.cause = "The server's statistics were reset, or a database was dropped with its share, so some reads are not counted.",
		.remedy = "Call clocksweep_batch_reset_advice(), and look again later.",
	},
	[CAVEAT_STATISTICS_LATE] = {
		.code = "statistics_late",
		.cause = "Many reads are not in the server's statistics yet, as a session reports them only between transactions.",
		.remedy = "Look again when long statements have ended, and check that \"track_counts\" is on.",
	},
	[CAVEAT_DROPPED] = {
		.code = "dropped",
		.cause = "A large part of the pool was dropped or truncated at once, and refilling it is not the usual load.",
		.remedy = "Call clocksweep_batch_reset_advice() once the pool has filled again.",
	},
	[CAVEAT_LEARNING] = {
		.code = "learning",
		.cause = "Many reads came while the advisor was still learning which pages such a pool would hold.",
		.remedy = "Wait until more has been read.",
	},
	[CAVEAT_RING_READS] = {
		.code = "ring_reads",
		.cause = "Many reads are by large scans or vacuums, which the models leave out; another pool may hold more or less of their tables.",
		.remedy = "Compare the sizes of those tables with this pool.",
	},
	[CAVEAT_RING_HITS] = {
		.code = "ring_hits",
		.cause = "Many hits are of a kind that the advisor cannot see, such as those of large scans; a smaller pool may have to read those pages.",
		.remedy = "Do not shrink the pool unless the tables that are scanned would still fit.",
	},
	[CAVEAT_TOO_FEW_SAMPLES] = {
		.code = "too_few_samples",
		.cause = "The advisor has seen too few uses of pages for a good estimate.",
		.remedy = "Wait until the server has done more work.",
	},
	[CAVEAT_UNSEEN_READS] = {
		.code = "unseen_reads",
		.cause = "The advisor did not see many of the reads: " UNSEEN_READS_CAUSE ".",
		.remedy = "Look again in a few minutes; if this lasts, call clocksweep_batch_reset_advice() under the usual load.",
	},
	[CAVEAT_MODEL_MISMATCH] = {
		.code = "model_mismatch",
		.cause = "The model of today's pool does not miss as the real pool does, so the others are in doubt too.",
		.remedy = "Only a restart with this pool can tell.",
	},
};

/*
 * Return whether the advisor has results.  If not, tell the user why there is
 * no forecast.
 */
bool
csb_check_results(const AdvisorReport *report)
{
	const char *cause = "the advisor is off";
	const char *hint = NULL;

	if (report->state >= ADVISOR_STOPPED)
		return true;

	if (report->state == ADVISOR_NEEDS_RESTART)
	{
		cause = "the advisor was off when the server started";
		hint = "Restart the server.";
	}
	else if (report->state == ADVISOR_NO_MEMORY)
	{
		cause = "another library did not pass on the shared memory hooks";
		hint = "Put clocksweep_batch last in \"shared_preload_libraries\", and restart the server.";
	}
	else if (report->state == ADVISOR_SINGLE_USER)
		cause = "the advisor cannot run in single-user mode";
	else if (report->state == ADVISOR_NOT_STARTED)
	{
		cause = "the advisor's worker has not started";
		hint = "It needs a free slot in \"max_worker_processes\".  See the server log.";
	}
	else if (!csb_preloaded)
		hint = "Add clocksweep_batch to \"shared_preload_libraries\", turn \"clocksweep_batch.advisor\" on, and restart the server.";
	else if (!csb_advisor_at_start)
		hint = "Turn \"clocksweep_batch.advisor\" on, and restart the server.";
	else
		hint = "Turn \"clocksweep_batch.advisor\" on, and reload the configuration.";

	ereport(NOTICE,
			(errmsg("clocksweep_batch has no forecast: %s", cause),
			 hint ? errhint("%s", hint) : 0));
	return false;
}

bool
csb_has_estimate(const Totals *totals)
{
	return totals->models.real_hits + totals->models.real_misses >= FEWEST_SAMPLES;
}

/*
 * Return how many of the server's reads the models know nothing about.
 */
static double
reads_outside_models(const Totals *totals)
{
	/* A ring's first reads take new buffers, and are seen like any others. */
	double		by_rings = Min(totals->io.ring_reads, totals->io.ring_reuses);

	return Max(by_rings, (double) totals->io.reads - totals->misses);
}

/*
 * Return the share of the server's reads that the models cover.
 */
double
csb_modelled_share(const Totals *totals)
{
	return 1 - reads_outside_models(totals) / Max(totals->io.reads, 1);
}

/*
 * Return how many hits may hide a table that a smaller pool would have to read.
 * A scan with a ring raises a usage count only from 0 to 1.
 */
static double
invisible_hits(const Totals *totals, int factor)
{
	const IoCounts *io = &totals->io;
	double		unseen;

	if (SERVER_COUNTS_RINGS)
		return io->ring_hits;

	/*
	 * Compare the server's hits with ours, allowing for pages that are hit
	 * twice between two rounds.  The upper pages of an index are hit far more
	 * often than that, so check that scans returned enough rows to explain
	 * the rest.  But pages can be empty, so do not rely on that to call a
	 * smaller pool free.
	 */
	unseen = io->hits - 2 * PAGES_PER_SAMPLE * totals->models.real_hits;
	if (totals->reads[POLICY_SERVER][factor] > (1 + MATERIAL) * io->reads + FEWEST_READS)
		return Min(unseen, io->scanned_rows);
	return unseen;
}

/*
 * Return how many of the further reads that we forecast for a smaller pool may
 * be of pages that replay would restore from WAL instead.
 */
static double
restorable_reads(const Totals *totals, int factor)
{
	const IoCounts *io = &totals->io;
	double		further = totals->reads[POLICY_SERVER][factor] - io->reads;

	/* The startup process reports seldom, and on 15 never. */
	double		unreported_hits = PAGES_PER_SAMPLE * totals->models.real_hits - io->hits;

	/* Each page that replay uses takes at least this many bytes of WAL. */
	further = Min(further, (GetXLogReplayRecPtr(NULL) - totals->replay_start) / SizeOfXLogRecord);

	if (!SERVER_COUNTS_RINGS)
		return further;
	return Min(further, io->replay_hits + Max(unreported_hits, 0));
}

/*
 * Return twice the standard error that sampling gives the worse of a row's two
 * figures.
 */
static double
sampling_error(const Totals *totals, int factor)
{
	const ModelCounts *models = &totals->models;
	double		differences = 0;

	for (int policy = 0; policy < NUM_POLICIES; policy++)
		differences = Max(differences,
						  fabs((double) models->misses[policy][factor] - models->misses_as_run));

	return 2 * sqrt(differences * PAGES_PER_SAMPLE * (PAGES_PER_SAMPLE - 1));
}

/*
 * Return how many of a row's reads its models may have got wrong because they
 * had only just started.
 */
static double
reads_while_learning(const Totals *totals, int factor)
{
	double		early = totals->models.early_misses[factor];

	/* Probation changes the fate of up to about a quarter of the misses. */
	double		unsettled = totals->models.unsettled_misses[factor] / 4.0;
	double		misses = csb_size_factors[factor] > 1 ? early : unsettled;

	/* Some of those misses were of new pages, which are not read. */
	return Min(misses * PAGES_PER_SAMPLE, totals->io.reads);
}

/*
 * The reads that go with a reset of the statistics show as misses that were
 * never reported, except for those of rings, which we cannot count.  Backends
 * report once a second, so suppose that each reset took a second's worth.
 */
static bool
may_have_lost_ring_reads(const Totals *totals)
{
	return totals->saw_rings &&
		!TimestampDifferenceExceeds(totals->since, GetCurrentTimestamp(),
									(int) (Min(totals->statistics_falls, 10000) * 1000 / MATERIAL));
}

/*
 * Return whether a caveat applies to the row of a pool.
 */
static bool
applies(Caveat caveat, const AdvisorReport *report, int factor)
{
	const Totals *totals = &report->totals;
	const IoCounts *io = &totals->io;
	bool		smaller = factor < TODAYS_FACTOR;
	double		reads = Max(io->reads, totals->reads[POLICY_SERVER][factor]);
	double		fewest = Max(FEWEST_READS,
							 FEWEST_PER_HIT * PAGES_PER_SAMPLE * totals->models.real_hits);
	double		material = MATERIAL * Max(reads, fewest);
	double		late = totals->late_misses;

	/* Misses that the server's statistics do not account for */
	double		unreported = (double) totals->misses - (io->reads + io->extends - io->ring_reuses);

	switch (caveat)
	{
		case CAVEAT_NOT_RUNNING:
			return report->state == ADVISOR_STOPPED;
		case CAVEAT_BEHIND:
			return report->state == ADVISOR_STUCK || report->state == ADVISOR_BEHIND;
		case CAVEAT_LATE:

			/* One scan of a resident table looks like many hits at once, too. */
			if (smaller && !applies(CAVEAT_RING_HITS, report, factor))
				late += totals->late_hits;
			return late > Max(material, MATERIAL * totals->misses);
		case CAVEAT_REPLAY:
			return totals->in_recovery &&
				Max(unreported, smaller ? restorable_reads(totals, factor) : 0) > material;
		case CAVEAT_STATISTICS_RESET:
			return totals->statistics_falls > 0 &&
				(unreported > material || may_have_lost_ring_reads(totals));
		case CAVEAT_STATISTICS_LATE:
			return unreported > material;
		case CAVEAT_DROPPED:
			return totals->mass_dropped > material;
		case CAVEAT_LEARNING:
			return reads_while_learning(totals, factor) > material;
		case CAVEAT_RING_READS:
			return factor != TODAYS_FACTOR &&
				io->ring_reads > material;
		case CAVEAT_RING_HITS:

			/*
			 * Only a table of over a quarter of the pool is scanned with a
			 * ring.
			 */
			return smaller && invisible_hits(totals, factor) > Max(material, NBuffers / 4);
		case CAVEAT_TOO_FEW_SAMPLES:
			return !csb_has_estimate(totals) || sampling_error(totals, factor) > material;
		case CAVEAT_UNSEEN_READS:
			return Min(-unreported, io->reads - io->ring_reads) > material;
		case CAVEAT_MODEL_MISMATCH:
			return fabs((double) totals->models.misses_as_run - totals->models.real_misses) *
				PAGES_PER_SAMPLE > 2 * material;
	}
	return false;
}

/*
 * Return why a row of the forecast cannot be trusted; both parts are NULL if it
 * can.
 */
Reason
csb_forecast_caveat(const AdvisorReport *report, int factor)
{
	Reason		reason = {0};

	for (Caveat caveat = 0; caveat < NUM_CAVEATS && reason.code == NULL; caveat++)
	{
		if (applies(caveat, report, factor))
		{
			reason.code = caveats[caveat].code;
			reason.sentence = psprintf("%s  %s", caveats[caveat].cause, caveats[caveat].remedy);
		}
	}
	return reason;
}
