/*-------------------------------------------------------------------------
 *
 * writer.c
 *	  The verdict on the settings of the server's background writer.
 *
 * A backend whose victim is dirty must write it before it can go on.  The
 * background writer is there to clean such pages first, but by default it
 * writes at most 500 a second.  Three settings let it keep up: a short delay,
 * a high limit, and not forcing its pages out of the kernel's cache, which
 * backends do not do either.  Without the third it waits for the disk, and
 * falls behind again.
 *
 * Probation wakes the background writer early, so the settings do not tell how
 * many rounds it has made, or how many pages it could have written.  We go by
 * what was counted.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/verdicts.h"

/* The least that the server allows for bgwriter_delay */
#define ADVISED_DELAY_MS	10

/*
 * The limit is to cover this many times the peak.  A round lasts longer than
 * the delay, loads come in bursts, and a load that stops waiting gets faster.
 * The limit is only a ceiling, so a high one causes no further writes.
 */
#define HEADROOM			4
#define LIMIT_STEP			500

/* The server's default for bgwriter_lru_maxpages */
#define DEFAULT_LIMIT		100

/* Fewer writes than this are no reason for a change, and give no mean time. */
#define FEWEST_WRITES		100

/* Without such a mean, we suppose that a write takes no longer than this. */
#define SLOWEST_WRITE_MS	1.0

/* What the busiest hour of a period shows; the rates are for a second */
typedef struct Writing
{
	double		seconds;
	double		by_backends;
	double		by_writer;
	double		stops;
	double		waiting_ms;		/* an upper bound, unless it is timed */
	bool		timed;
	double		write_ms;		/* likewise, for one write */
	bool		changed_since;	/* was most of it under earlier settings? */
} Writing;

static double
waiting_ms(const WriteCounts *writes, double untimed_write_ms)
{
	return victim_write_ms(writes) +
		Max(victim_writes(writes) - writes->timed_writes, 0) * untimed_write_ms;
}

static Writing
busiest_writing(const Period *period)
{
	const History *history = period->question->past.history;
	const WriteCounts *all = &period->totals.io.writes;
	double	   *busyness = palloc(period->count * sizeof(double));
	Writing		writing = {.write_ms = SLOWEST_WRITE_MS};
	Totals		hour = {0};
	double		allocations = 0;
	double		own_share;
	double		earlier_less_later = 0;
	int			changed = history->count - 1;
	int			first;
	int			last;

	writing.timed = all->timed_writes >= FEWEST_WRITES;
	if (writing.timed)
		writing.write_ms = all->backend_write_us / 1000.0 / all->timed_writes;

	for (int i = 0; i < period->count; i++)
	{
		const WriteCounts *writes = &period->intervals[i].totals.io.writes;

		busyness[i] = SERVER_COUNTS_VICTIM_WRITES ?
			waiting_ms(writes, writing.write_ms) : writes->writer_stops;
	}
	csb_find_busiest_hour(period, busyness, &first, &last);

	/* Find the last change of the settings, which can be after the period. */
	while (changed >= 0 && !history->intervals[changed].totals.io.writes.writer_changed)
		changed--;

	for (int i = first; i <= last; i++)
	{
		csb_add_totals(&hour, &period->intervals[i].totals);
		allocations += period->intervals[i].hand.allocations;
		earlier_less_later += &period->intervals[i] - history->intervals <= changed ?
			busyness[i] : -busyness[i];
	}
	writing.changed_since = earlier_less_later > 0;

	/*
	 * A long statement reports all of its writes as it ends, even those from
	 * before this hour.  Allocations are counted as they happen, so they tell
	 * how much belongs to it.
	 */
	own_share = Min(allocations / Max(hour.io.writes.evictions, 1), 1);
	writing.seconds = Max(hour.seconds, 1);
	writing.by_backends = own_share * victim_writes(&hour.io.writes) / writing.seconds;
	writing.waiting_ms = own_share * waiting_ms(&hour.io.writes, writing.write_ms) / writing.seconds;
	writing.by_writer = hour.io.writes.writer_writes / writing.seconds;
	writing.stops = hour.io.writes.writer_stops / writing.seconds;
	return writing;
}

/*
 * Return how many victims, at most, backends have written and not yet reported
 * by the end of a period.  We count only intervals in which the background
 * writer was behind.  In others, an allocation without an eviction may as well
 * have found an empty buffer.
 */
static double
unreported_victims(const Period *period)
{
	double		victims = 0;

	for (int i = 0; i < period->count; i++)
	{
		const WriteCounts *writes = &period->intervals[i].totals.io.writes;

		if (writes->writer_stops > 0)
			victims += period->intervals[i].hand.allocations;
		victims = Max(victims - writes->evictions, 0);
	}
	return victims;
}

/* Is one value of bgwriter_flush_after slower than another?  0 means never. */
static bool
flushes_sooner(int pages, int other_pages)
{
	return pages != 0 && (other_pages == 0 || pages < other_pages);
}

/*
 * Put into a verdict the changes that would make the background writer faster.
 * If there are none, its value stays NULL.
 *
 * At the peak of allocations, every victim may have been dirty.  That peak is
 * known on every server, and unlike that of the writes it is not distorted by
 * late reports.
 */
static void
plan_changes(const Evidence *evidence, const Writing *writing, Verdict *verdict)
{
	const WriterSettings *now = &evidence->server->writer;
	double		limit = HEADROOM * evidence->period.peaks.allocations * ADVISED_DELAY_MS / 1000;
	bool		sleeps = now->delay_ms > ADVISED_DELAY_MS;
	bool		flushes = flushes_sooner(now->flush_after, now->backends_flush_after);

	if (sleeps)
		verdict->changes[SETTING_BGWRITER_DELAY] = psprintf("%dms", ADVISED_DELAY_MS);

	/*
	 * Leave a limit alone if it is near enough, or each new peak would move
	 * it.  Nor does it help to raise one that a quick writer has not reached.
	 */
	if ((now->limit < limit / 2 || now->limit <= DEFAULT_LIMIT) &&
		(sleeps || flushes || writing->stops > 0))
		verdict->changes[SETTING_BGWRITER_LRU_MAXPAGES] =
			psprintf("%.0f", Max(ceil(limit / LIMIT_STEP), 1) * LIMIT_STEP);

	if (flushes)
		verdict->changes[SETTING_BGWRITER_FLUSH_AFTER] = now->backends_flush_after == 0 ? "0" :
			psprintf("%dkB", now->backends_flush_after * (BLCKSZ / 1024));

	for (int id = 0; id < NUM_SETTINGS && verdict->value == NULL; id++)
	{
		verdict->setting = id;
		verdict->value = verdict->changes[id];
	}
}

static Verdict
keep_writer(const char *reason)
{
	Verdict		verdict = {.kind = VERDICT_KEEP,.reason = reason};

	return verdict;
}

/* The verdict where the background writer was behind, but no step is left */
static Verdict
keep_tuned_writer(const Writing *writing, const char *trouble)
{
	if (writing->changed_since)
		return keep_writer("Keep it.  It was behind in this period, but has been set well since.");
	return keep_writer(psprintf("Keep it.  It is set well, but still behind: %s.", trouble));
}

/*
 * Judge by what backends have written, and how long that took.  "tune" has the
 * changes that could be advised.
 */
static Verdict
judge_by_waiting(const Evidence *evidence, const Writing *writing, Verdict tune)
{
	const Period *period = &evidence->period;
	double		least_ms = evidence->thresholds[MIN_SAVED_MS];
	double		percent = percent_saved(writing->by_backends + writing->by_writer, writing->by_writer);
	bool		large_share = percent >= evidence->thresholds[MIN_PERCENT];
	bool		few = writing->by_backends * writing->seconds < FEWEST_WRITES;
	const char *trouble = psprintf("backends write %.0f%% of the dirty victims", percent);
	double		unreported;

	if (!few && large_share && writing->waiting_ms >= least_ms)
	{
		Verdict		untimed = {
			.reason = psprintf("Backends write %.0f dirty victims a second, but their cost is unknown.",
							   writing->by_backends),
			.remedy = TIMING_REMEDY,
			.needs_timing = true,
		};

		if (tune.value == NULL)
			return keep_tuned_writer(writing, trouble);
		tune.reason = psprintf("Tune it to save up to %.0f ms of waiting a second: %s.",
							   writing->waiting_ms, trouble);
		return writing->timed ? tune : untimed;
	}

	/*
	 * The last moments of any load are unreported, so only a large part
	 * counts.
	 */
	unreported = unreported_victims(period);
	if (tune.value != NULL && unreported > period->totals.io.writes.evictions &&
		unreported * writing->write_ms >= least_ms * Min(period->totals.seconds, SECS_PER_HOUR))
	{
		Verdict		late = {
			.reason = "The background writer is behind, and backends have not reported their writes yet.",
			.remedy = "Ask again in 1 min, or when any long statements have ended.",
		};

		return late;
	}

	if (few)
		return keep_writer("Keep it.  Backends write hardly any dirty victims.");
	if (!large_share)
		return keep_writer(psprintf("Keep it.  Backends write only %.1f%% of the dirty victims.", percent));
	return keep_writer(psprintf("Keep it.  Backends wait for dirty victims %s %.0f ms a second.",
								writing->timed ? "only" : "at most", writing->waiting_ms));
}

/*
 * Judge by how often the background writer has stopped at its limit, which is
 * all that PostgreSQL 15 tells.
 */
static Verdict
judge_by_stops(const Evidence *evidence, const Writing *writing, Verdict tune)
{
	const WriterSettings *now = &evidence->server->writer;
	const char *trouble = psprintf("it stops at its limit %.1f times a second", writing->stops);

	/* Each stop leaves victims to the backends for at most one delay. */
	double		behind_percent = 100 * writing->stops * now->delay_ms / 1000;
	Verdict		hidden = {
		.reason = "PostgreSQL 15 does not count backends' writes of victims, and a raised limit hides them.",
		.remedy = "Compare your load with bgwriter_delay = 10ms and bgwriter_flush_after = 0.",
	};

	if (writing->stops > 0 && behind_percent >= evidence->thresholds[MIN_PERCENT])
	{
		if (tune.value == NULL)
			return keep_tuned_writer(writing, trouble);
		tune.reason = psprintf("Tune it to save waiting, which this server cannot time: %s.", trouble);
		return tune;
	}
	if (tune.value != NULL && now->limit > DEFAULT_LIMIT &&
		writing->by_writer * SLOWEST_WRITE_MS > evidence->thresholds[MIN_SAVED_MS])
		return hidden;
	return keep_writer("Keep it.  The background writer seldom stops at its limit.");
}

Verdict
csb_judge_writer(const Evidence *evidence)
{
	const WriterSettings *now = &evidence->server->writer;
	Verdict		verdict = {.kind = VERDICT_TUNE};
	Writing		writing;

	/* With a multiplier under 1, it cleans fewer buffers than are needed. */
	if (now->limit == 0 || now->multiplier < 1)
	{
		verdict = keep_writer(now->limit == 0 ?
							  "Keep it.  It was switched off on purpose, by bgwriter_lru_maxpages = 0." :
							  "Keep it.  It was held back on purpose, by a bgwriter_lru_multiplier under 1.");
		verdict.covered = 1;
		verdict.needs_no_evidence = true;
		return verdict;
	}
	if (evidence->period.count == 0)
		return csb_unknown(&evidence->load);

	writing = busiest_writing(&evidence->period);
	plan_changes(evidence, &writing, &verdict);
	verdict = SERVER_COUNTS_VICTIM_WRITES ?
		judge_by_waiting(evidence, &writing, verdict) :
		judge_by_stops(evidence, &writing, verdict);

	if (verdict.kind == VERDICT_TUNE)
		verdict.reason = psprintf("%s  Throughput gains only if a core is free.", verdict.reason);
	if (verdict.kind == VERDICT_KEEP && evidence->load.problem != NULL)
		return csb_unknown(&evidence->load);
	if (verdict.kind != VERDICT_UNKNOWN)
		verdict.covered = csb_watched_share(&evidence->period);
	return verdict;
}
