/*-------------------------------------------------------------------------
 *
 * evidence.c
 *	  What a period of the history shows.
 *
 * Each pool is compared with today's over the intervals in which it is not in
 * doubt.  So learning, a late worker or a reset of the statistics costs those
 * intervals and no more, and one pool's doubt is no other's.  What is left is
 * added up over its busiest hour, and that sum is judged once more.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"
#include "report/evidence.h"

/* An overlap of fewer seconds than this comes from rounding. */
#define LEAST_OVERLAP		0.001

/* No read that was not timed is taken to last longer than a disk's seek. */
#define SLOWEST_READ_MS		10.0

/* The time of a read takes so many timed ones, or else all that there are. */
#define FEWEST_TIMED		100

/* On 15, scans spoil that time once they make this share of the reads. */
#define SPOILING_SHARE		0.1

/* How far the server's count of reads and our count of misses may be apart */
#define UNMATCHED_SHARE		0.25

/* The doubts that even the server's own figures are subject to */
#define DOUBTS_OF_LOAD		(DOUBT(NOT_RUNNING) | DOUBT(BEHIND) | DOUBT(STATISTICS_RESET))

#define DOUBTS_OF_LEARNING	(DOUBT(LEARNING) | DOUBT(PROBATION_LEARNING))

static double
overlap(const Period *period, const HistoryInterval *interval)
{
	return Min(interval_end(interval), period->until) - Max(interval->start, period->from);
}

static void
find_period(const Question *question, Period *period)
{
	const History *history = question->past.history;

	period->question = question;
	period->until = question->until;
	period->from = question->until - question->seconds;
	if (history == NULL)
		return;

	if (question->seconds == 0)
	{
		period->from = history->intervals[0].start;
		if (history->last_reset < period->until)
			period->from = Max(period->from, history->last_reset);
	}

	for (int i = 0; i < history->count; i++)
	{
		if (overlap(period, &history->intervals[i]) < LEAST_OVERLAP)
			continue;
		if (period->intervals == NULL)
			period->intervals = &history->intervals[i];
		period->count = &history->intervals[i] - period->intervals + 1;
	}

	for (int i = 0; i < period->count; i++)
	{
		csb_add_totals(&period->totals, &period->intervals[i].totals);
		add_hand_counts(&period->hand, &period->intervals[i].hand);
	}
}

static double
share_of(const Period *period, const HistoryInterval *interval)
{
	return overlap(period, interval) / (period->until - period->from);
}

/*
 * Return the share of a period that the worker was there for.
 */
double
csb_watched_share(const Period *period)
{
	double		share = 0;

	for (int i = 0; i < period->count; i++)
	{
		if (period->intervals[i].worker_doubts == 0)
			share += share_of(period, &period->intervals[i]);
	}
	return share;
}

/*
 * Return the rate of something in one interval.  In one that has only just
 * begun, a single burst must not pass for the period's peak.
 */
double
csb_peak_rate(const Period *period, const HistoryInterval *interval, double count)
{
	return count / Max(interval->totals.seconds, Min(SHORT_SECONDS, period->totals.seconds));
}

/* How busy an interval was: by its waiting, if we can tell that */
static double
busyness(const Period *period, const Totals *totals)
{
	return period->totals.io.read_us > 0 ? totals->io.read_us : csb_modelled_reads(totals);
}

/*
 * Find the hour whose intervals were the busiest, counting only those without
 * doubts.  It goes from *first to *last.
 */
static void
find_busiest_hour(const Period *period, const Doubts *doubts, int *first, int *last)
{
	const HistoryInterval *intervals = period->intervals;
	double		most = -1;
	double		sum = 0;
	int			from = 0;

	for (int to = 0; to < period->count; to++)
	{
		if (doubts[to] == 0)
			sum += busyness(period, &intervals[to].totals);

		/* Drop intervals for as long as a whole hour is left. */
		for (; from < to && interval_end(&intervals[to]) - intervals[from + 1].start >= SECS_PER_HOUR; from++)
		{
			if (doubts[from] == 0)
				sum -= busyness(period, &intervals[from].totals);
		}

		if (sum >= most)
		{
			most = sum;
			*first = from;
			*last = to;
		}
	}
}

static Timing
timing_of(const Totals *totals)
{
	if (totals->io.timed_reads == 0)
		return TIMING_NONE;
	if (!csb_is_timed(totals))
		return TIMING_SOME_SESSIONS;
	if (!SERVER_COUNTS_RINGS && csb_modelled_reads(totals) < (1 - SPOILING_SHARE) * totals->io.reads)
		return TIMING_WITH_SCANS;
	return TIMING_EXACT;
}

/*
 * Work out the time of a read from the totals of all intervals in an hour, and
 * of those among them whose timing is exact.
 */
static void
time_reads(Comparison *result, const Totals *all, const Totals *exact)
{
	if (exact->io.timed_reads >= Max(Min(FEWEST_TIMED, all->io.timed_reads), 1))
	{
		result->timing = TIMING_EXACT;
		result->least_ms = result->most_ms = csb_read_ms(exact);
		return;
	}

	result->timing = timing_of(all);
	result->least_ms = result->most_ms = csb_read_ms(all);
	if (result->timing == TIMING_WITH_SCANS)
	{
		/* At one extreme, the scans took no time at all. */
		double		timed = Min(csb_modelled_reads(all), all->io.timed_reads);

		result->most_ms = all->io.read_us / 1000.0 / Max(timed, 1);
	}
	else if (result->timing != TIMING_EXACT)
		result->most_ms = Max(result->least_ms, SLOWEST_READ_MS);
}

/*
 * Turn an hour's totals into rates.  Misses that have yet to be reported count
 * as reads, since the savings include them.
 */
static void
take_rates(Comparison *result, const Totals *hour, int factor)
{
	double		reads = hour->io.reads + Max(csb_unreported_misses(hour), 0);
	double		seconds = Max(hour->seconds, LEAST_OVERLAP);

	result->observed = reads / seconds;
	result->by_rings = (SERVER_COUNTS_RINGS ? hour->io.ring_reads :
						hour->io.reads - csb_modelled_reads(hour)) / seconds;

	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		result->today[policy] = Max(reads + csb_further_reads(hour, policy, TODAYS_FACTOR), 0) / seconds;
		result->other[policy] = Max(reads + csb_further_reads(hour, policy, factor), 0) / seconds;
	}
}

/*
 * Return the doubts about an hour's totals.  Sessions report their reads a
 * second or more late, which is much of a short period.  Our rates allow for
 * that, so we bear with more of it than the forecast does.  On 15, the reads
 * that we did not see count as those of rings.
 */
static Doubts
doubts_of_hour(const Totals *hour, int factor)
{
	Doubts		doubts = csb_doubts(hour, factor);

	if (fabs(csb_unreported_misses(hour)) <= UNMATCHED_SHARE * Max(hour->misses, hour->io.reads))
		doubts &= ~(DOUBT(STATISTICS_LATE) | DOUBT(UNSEEN_READS));
	if (!SERVER_COUNTS_RINGS)
		doubts &= ~DOUBT(UNSEEN_READS);
	return doubts;
}

/*
 * Say when to ask again, if so many more reads are needed.
 */
static const char *
ask_again_after(const Period *period, double reads)
{
	double		rate = period->totals.io.reads / period->totals.seconds;

	if (period->until < period->question->past.now - SHORT_SECONDS)
		return "Ask about a longer period, or another.";
	if (rate < 1)
		return "Ask again under load.";
	return psprintf("Ask again in %.0f min%s.", Max(ceil(reads / rate / SECS_PER_MINUTE), 1),
					period->question->seconds > 0 ? ", or about a longer period" : "");
}

static const char *
remedy_for(const Period *period, Caveat caveat, int factor)
{
	switch (caveat)
	{
		case CAVEAT_NOT_RUNNING:
		case CAVEAT_BEHIND:
			return "Look for the advisor in the server's log, and ask again once it keeps up.";
		case CAVEAT_LATE:
			return "Ask again after a minute in which the worker has had enough CPU time.";
		case CAVEAT_REPLAY:
			return "Ask again when queries do most of the reading, or ask the primary.";
		case CAVEAT_STATISTICS_LATE:
			return "Ask again in 1 min, or when any long statements have ended.";
		case CAVEAT_MODEL_MISMATCH:
			return "Ask again under another load; for this one, only a restart can tell.";
		case CAVEAT_LEARNING:
		case CAVEAT_PROBATION_LEARNING:

			/* It takes about two reads to find a page that a model lacks. */
			return ask_again_after(period, 2 * csb_size_factors[factor] * NBuffers - period->totals.io.reads);
		default:
			return ask_again_after(period, NBuffers);
	}
}

/*
 * Compare a pool with today's.  Only the given doubts are held against it.
 */
static Comparison
compare(const Period *period, int factor, Doubts relevant)
{
	const double *thresholds = period->question->thresholds;
	Doubts	   *doubts = palloc(period->count * sizeof(Doubts));
	Comparison	result = {0};
	Totals		kept = {0};
	Totals		spoilt = {0};	/* left out, other than for learning */
	Totals		hour = {0};
	Totals		exactly_timed = {0};
	double		lost_reads[NUM_CAVEATS] = {0};
	Caveat		main_loss = 0;
	double		needed = thresholds[MIN_POOLS] * NBuffers;
	Doubts		remaining;
	int			first = 0;
	int			last = -1;

	for (int i = 0; i < period->count; i++)
	{
		const HistoryInterval *interval = &period->intervals[i];
		Caveat		caveat;

		/* This covers today's row too, whose doubts all the others share. */
		doubts[i] = csb_interval_doubts(interval, factor) & relevant;
		if (doubts[i] == 0)
		{
			csb_add_totals(&kept, &interval->totals);
			result.covered += share_of(period, interval);
			continue;
		}

		if (doubts[i] & ~DOUBTS_OF_LEARNING)
			csb_add_totals(&spoilt, &interval->totals);
		caveat = pg_rightmost_one_pos32(doubts[i]);
		lost_reads[caveat] += interval->totals.io.reads + 1;
		if (lost_reads[caveat] > lost_reads[main_loss])
			main_loss = caveat;
	}
	if (lost_reads[main_loss] > 0)
		result.left_out = csb_first_caveat(1 << main_loss);
	result.lacks_peak = spoilt.io.reads > kept.io.reads &&
		spoilt.io.reads * kept.seconds > 2 * kept.io.reads * spoilt.seconds;

	find_busiest_hour(period, doubts, &first, &last);
	for (int i = first; i <= last; i++)
	{
		if (doubts[i] != 0)
			continue;
		csb_add_totals(&hour, &period->intervals[i].totals);
		if (timing_of(&period->intervals[i].totals) == TIMING_EXACT)
			csb_add_totals(&exactly_timed, &period->intervals[i].totals);
	}
	take_rates(&result, &hour, factor);
	time_reads(&result, &hour, &exactly_timed);
	pfree(doubts);

	/* A whole day with few reads is an answer in itself. */
	if (relevant == DOUBTS_OF_LOAD || kept.seconds >= thresholds[SHRINK_HOURS] * SECS_PER_HOUR)
		needed = 0;
	remaining = doubts_of_hour(&hour, factor) & relevant;

	if (kept.seconds > 0 && kept.io.reads >= needed && remaining == 0)
		return result;

	/* If what is left is too little, blame whatever has taken the most. */
	if (result.left_out != NULL && (kept.seconds == 0 || lost_reads[main_loss] > kept.io.reads))
		remaining = 1 << main_loss;
	if (remaining != 0)
	{
		result.doubt = csb_first_caveat(remaining)->cause;
		result.doubt_code = csb_first_caveat(remaining)->code;
		result.remedy = remedy_for(period, pg_rightmost_one_pos32(remaining), factor);
	}
	else
	{
		result.doubt = psprintf("There were too few reads: %.0f, where %.0f are needed.",
								(double) kept.io.reads, ceil(needed));
		result.doubt_code = "too_few_reads";
		result.remedy = ask_again_after(period, needed - kept.io.reads);
	}
	return result;
}

/* What stands for every comparison if the period has no interval */
static Comparison
no_comparison(const Question *question)
{
	const Absence *absence = &question->server.absence;
	Comparison	result = {.timing = TIMING_NONE};

	if (question->past.history == NULL)
	{
		result.doubt = psprintf("There is no history: %s.", absence->cause);
		result.remedy = psprintf("Start the advisor.  %s  Then ask again under load.", absence->hint);
	}
	else
	{
		result.doubt = "The history has nothing of that period.";
		result.remedy = "Ask about a time since start-up, and within the last eight days.";
	}
	return result;
}

void
csb_gather_evidence(const Question *question, Evidence *evidence)
{
	const Period *period = &evidence->period;

	memset(evidence, 0, sizeof(Evidence));
	evidence->server = &question->server;
	evidence->thresholds = question->thresholds;
	find_period(question, &evidence->period);

	evidence->load = period->count == 0 ? no_comparison(question) :
		compare(period, TODAYS_FACTOR, DOUBTS_OF_LOAD);

	/* We suppose that no pool saves a ring's reads, so those are no doubt. */
	for (int factor = 0; factor < NUM_FACTORS; factor++)
		evidence->pools[factor] = period->count == 0 ? evidence->load :
			compare(period, factor, ~DOUBT(RING_READS));
}

/*
 * Judge a saving of so many reads a second by the time that they take.
 */
Worth
csb_worth(const Evidence *evidence, const Comparison *comparison, double saved)
{
	double		least_saved_ms = evidence->thresholds[MIN_SAVED_MS];

	/*
	 * With direct I/O no cache serves a read.  If it seems quick, it was
	 * started ahead of time, and only the waiting for it was timed.
	 */
	double		cached_ms = evidence->server->direct_io ? 0 : evidence->thresholds[CACHED_MS];

	if (comparison->timing != TIMING_NONE && comparison->most_ms < cached_ms)
		return WORTH_TOO_CHEAP;
	if (saved * comparison->most_ms < least_saved_ms)
		return WORTH_TOO_LITTLE;
	if (comparison->timing == TIMING_NONE || comparison->least_ms < cached_ms ||
		saved * comparison->least_ms < least_saved_ms)
		return WORTH_UNKNOWN;
	return WORTH_IT;
}
