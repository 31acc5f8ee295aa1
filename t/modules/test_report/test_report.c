/*-------------------------------------------------------------------------
 *
 * test_report.c
 *	  Run a copy of the report on a history and a server that are made up.
 *
 * The figures come from settings named "staged.*".  The pool must be so small
 * that all of its pages are sampled.
 *
 * For tests only.  Do not load this module beside clocksweep_batch, whose symbols
 * it repeats.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/history.c"
#include "advisor/io_counts.c"
#include "advisor/models.c"
#include "advisor/peaks.c"
#include "advisor/totals.c"
#include "advisor/trust.c"
#include "report/evidence.c"
#include "report/gainers.c"
#include "report/pool.c"
#include "report/reasons.c"
#include "report/steps.c"
#include "report/sweep.c"
#include "report/text.c"
#include "report/verdicts.c"
#include "report/writer.c"
#include "utils/guc.h"
#include "views/row.c"
#include "views/verdicts.c"

PG_MODULE_MAGIC;

static History staged;
static double staged_now = 0;

/* The value of the setting "staged.NAME", or else a default */
static const char *
text_of(const char *name, const char *otherwise)
{
	const char *value = GetConfigOption(psprintf("staged.%s", name), true, false);

	return value && value[0] ? value : otherwise;
}

static double
number_of(const char *name, double otherwise)
{
	return atof(text_of(name, psprintf("%f", otherwise)));
}

/* The totals of so many seconds, from settings that give rates */
static HistoryInterval
made_up_interval(double seconds)
{
	HistoryInterval interval = {.start = staged_now,.totals.seconds = seconds};
	Totals	   *totals = &interval.totals;
	WriteCounts *writes = &totals->io.writes;
	double		misses = seconds * number_of("reads", 0);
	double		reported = misses * number_of("reported", 1);
	double		rings = seconds * number_of("ring_reads", 0);
	double		scans = seconds * number_of("scan_reads", 0);
	char	   *curve = pstrdup(text_of("curve", "1 1 1 1 1 1 1 1"));

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		double		modelled = misses * strtod(curve, &curve);

		totals->models.misses[POLICY_SERVER][factor] = modelled;
		totals->models.misses[POLICY_PROBATION][factor] = modelled * number_of("with_probation", 1);
		if (csb_size_factors[factor] >= number_of("learning_from", 5))
			totals->models.warm_up_misses[factor] = totals->models.probation_warm_up[factor] = misses;
	}
	totals->misses = totals->models.real_misses = totals->models.baseline_misses = misses;
	totals->models.real_misses *= number_of("mismatch", 1);
	totals->models.real_hits = seconds * number_of("hits", 1000);
	totals->late_misses = misses * number_of("late", 0);
	totals->replayed_bytes = seconds * number_of("replayed_bytes", 0);

	totals->io.reads = reported + rings;
	totals->io.hits = totals->models.real_hits;
	totals->io.ring_reads = totals->io.ring_reuses = SERVER_COUNTS_RINGS ? rings : 0;
	totals->other_scan_pages = seconds * number_of("scan_hits", 0);
	totals->io.ring_hits = totals->io.scan_hits = totals->other_scan_pages;
	totals->io.read_us = 1000 * reported * number_of("read_ms", 0.5);
	totals->io.timed_reads = totals->io.read_us == 0 ? 0 : SERVER_COUNTS_RINGS ? reported : totals->io.reads;
	totals->io.read_calls = totals->io.timed_reads / number_of("pages_per_call", 1);
	totals->io.mixed_timing_reads = misses * number_of("mixed_timing", 0);

	/* Replayed scans, whose table fits in twice the pool */
	for (int number = 0; number < NUM_MODELS; number++)
	{
		double		missed = csb_size_factors[number % NUM_FACTORS] < 2 ? scans : 0;

		totals->models.scan_misses[number / NUM_FACTORS][number % NUM_FACTORS] = missed;
		totals->models.misses[number / NUM_FACTORS][number % NUM_FACTORS] += missed;
	}
	totals->models.real_ring_misses = totals->io.scan_reads = scans;
	totals->models.baseline_misses += scans;
	totals->io.reads += scans;
	totals->io.ring_reuses = totals->io.ring_reads += scans;
	totals->io.scan_read_calls = scans / 16;
	totals->io.scan_read_us = 1000 * scans * number_of("scan_ms", 0);

	writes->backend_writes = seconds * number_of("backend_writes", 0);
	writes->evictions = writes->plain_evictions = seconds * number_of("evictions", number_of("allocations", 0));
	writes->backend_write_us = 1000 * writes->backend_writes * number_of("write_ms", 0);
	writes->timed_writes = writes->backend_write_us > 0 ? writes->backend_writes : 0;
	writes->writer_writes = seconds * number_of("writer_writes", 0);
	writes->writer_stops = seconds * number_of("writer_stops", 0);
	writes->writer_changed = number_of("writer_changed", 0);

	interval.hand.allocations = seconds * number_of("allocations", 0);
	interval.hand.our_sweep = number_of("our_sweep", 0) ? WAS_ON : WAS_OFF;
	interval.hand.probation = number_of("probation", 0) ? WAS_ON : WAS_OFF;
	interval.hand.ticks = number_of("ticks_each", 2) * interval.hand.allocations;
	interval.hand.writes = interval.hand.ticks / number_of("batch_limit", 1);
	interval.hand.longest_stall = number_of("stall_ticks", 0);
	interval.hand.stalls = interval.hand.longest_stall > 0;
	interval.worker_caveats = number_of("behind", 0) ? CAVEAT(BEHIND) : 0;
	return interval;
}

/* Add so many intervals of so many seconds, each perhaps after a reset. */
PG_FUNCTION_INFO_V1(stage_intervals);
Datum
stage_intervals(PG_FUNCTION_ARGS)
{
	HistoryInterval interval = made_up_interval(PG_GETARG_FLOAT8(1));

	for (int i = 0; i < PG_GETARG_INT32(0); i++)
	{
		csb_begin_interval(&staged, staged_now);
		if (number_of("reset", 0))
			staged.last_reset = staged_now;
		interval.start = staged_now;
		*current_interval(&staged) = interval;
		staged_now = interval_end(&interval);
	}
	PG_RETURN_VOID();
}

/* The start, length and reads of each interval, on a line each */
PG_FUNCTION_INFO_V1(staged_history);
Datum
staged_history(PG_FUNCTION_ARGS)
{
	StringInfo	out = makeStringInfo();

	for (int i = 0; i < staged.count; i++)
		appendStringInfo(out, "%.0f %.0f %.0f\n", staged.intervals[i].start,
						 staged.intervals[i].totals.seconds, (double) staged.intervals[i].totals.io.reads);
	PG_RETURN_TEXT_P(cstring_to_text(out->data));
}

/* This stands in for views/relations.c.  It lists all the relations that it can. */
Breakdown *
csb_named_breakdown(bool by_table)
{
	Breakdown  *breakdown = palloc0(sizeof(Breakdown));

	breakdown->listed = MAX_LISTED;
	for (int i = 0; i < MAX_LISTED; i++)
	{
		Share	   *share = &breakdown->shares[i];

		share->file.filenode = i + 1;
		share->schema = "public";
		share->name = psprintf("t%d", i);
		share->scanned = true;
		share->saved[POLICY_PROBATION][TODAYS_FACTOR] = 2 * (MAX_LISTED - i);
		for (int factor = TODAYS_FACTOR + 1; factor < NUM_FACTORS; factor++)
			share->saved[POLICY_SERVER][factor] = 2 * i + 1;
	}
	return breakdown;
}

/* This stands in for views/question.c. */
void
csb_form_question(FunctionCallInfo fcinfo, Question *question)
{
	static const double thresholds[NUM_THRESHOLDS] = {10, 100, 0.03, 10, 0.5, 24, 10, 150000, 800000};
	ServerFacts *server = &question->server;

	memset(question, 0, sizeof(Question));
	question->past.state = ADVISOR_RUNNING;
	question->past.history = &staged;
	question->past.now = staged_now;
	question->until = staged_now - number_of("ago", 0);
	question->seconds = number_of("period", 0);
	for (int i = 0; i < NUM_THRESHOLDS; i++)
		question->thresholds[i] = number_of(csb_threshold_names[i], thresholds[i]);

	server->version = "18.0";
	server->patched = number_of("patched", 0);
	server->cpus = number_of("cpus", 2);
	server->numa_nodes = number_of("numa_nodes", 1);
	server->direct_io = number_of("direct_io", 0);
	server->may_alter_system = number_of("may_alter_system", 1);
	server->huge_pages = number_of("huge_pages", 0);
	server->tick_ms = 1e-5;
	server->our_sweep = number_of("our_sweep", 0);
	server->probation = number_of("probation", 0);
	server->bounded = number_of("bounded", 1);
	server->batch_limit = number_of("batch_limit", 1);
	server->writer.delay_ms = number_of("delay_ms", 200);
	server->writer.limit = number_of("maxpages", 100);
	server->writer.multiplier = number_of("multiplier", 2);
	server->writer.flush_after = number_of("flush_after", 64);
	server->writer.backends_flush_after = number_of("backends_flush_after", 0);

	server->settings[SETTING_SHARED_BUFFERS] = (Setting)
	{
		"16MB", number_of("altered", 0) ? FROM_ALTER_SYSTEM : FROM_FILE_OR_DEFAULT,
			text_of("pending", NULL)
	};
	server->settings[SETTING_ENABLED].value = server->our_sweep ? "on" : "off";
	server->settings[SETTING_PROBATION].value = server->probation ? "on" : "off";
	server->settings[SETTING_MAX_SWEEP_TICKS].value = server->bounded ? "4096" : "0";
	server->settings[SETTING_BATCH_SIZE].value = server->batch_limit > 1 ? "0" : "1";
	server->settings[SETTING_BGWRITER_DELAY].value = "200ms";
	server->settings[SETTING_BGWRITER_LRU_MAXPAGES].value = "100";
	server->settings[SETTING_BGWRITER_FLUSH_AFTER].value = "512kB";
	server->settings[SETTING_TRACK_IO_TIMING].value = "off";
}
