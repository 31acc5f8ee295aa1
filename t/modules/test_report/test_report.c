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
#include "advisor/totals.c"
#include "advisor/trust.c"
#include "report/evidence.c"
#include "report/gainers.c"
#include "report/patch.c"
#include "report/pool.c"
#include "report/steps.c"
#include "report/text.c"
#include "report/verdicts.c"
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
	double		misses = seconds * number_of("reads", 0);
	double		rings = seconds * number_of("ring_reads", 0);
	char	   *curve = pstrdup(text_of("curve", "1 1 1 1 1 1 1 1"));

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		double		modelled = misses * strtod(curve, &curve);

		totals->models.misses[POLICY_SERVER][factor] = modelled;
		totals->models.misses[POLICY_PROBATION][factor] = modelled * number_of("with_probation", 1);
		if (csb_size_factors[factor] >= number_of("learning_from", 5))
			totals->models.early_misses[factor] = totals->models.unsettled_misses[factor] = misses;
	}
	totals->misses = totals->models.real_misses = totals->models.misses_as_run = misses;
	totals->models.real_hits = seconds * number_of("hits", 1000);
	totals->late_misses = misses * number_of("late", 0);
	totals->replayed_bytes = seconds * number_of("replayed_bytes", 0);

	totals->io.reads = misses * number_of("reported", 1) + rings;
	totals->io.hits = totals->models.real_hits;
	totals->io.ring_reads = totals->io.ring_reuses = SERVER_COUNTS_RINGS ? rings : 0;
	totals->io.ring_hits = totals->io.scan_hits = seconds * number_of("scan_hits", 0);
	totals->io.read_us = 1000 * misses * number_of("read_ms", 0.5);
	totals->io.timed_reads = totals->io.read_us == 0 ? 0 : SERVER_COUNTS_RINGS ? misses : totals->io.reads;
	totals->io.oddly_timed = misses * number_of("oddly_timed", 0);

	interval.hand.allocations = seconds * number_of("allocations", 0);
	interval.hand.ticks = 2 * interval.hand.allocations;
	interval.hand.writes = interval.hand.ticks / number_of("batch_limit", 1);
	interval.hand.longest_stall = number_of("stall_ticks", 0);
	interval.hand.stalls = interval.hand.longest_stall > 0;
	interval.worker_doubts = number_of("behind", 0) ? DOUBT(BEHIND) : 0;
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

/* This stands in for views/relations.c, and lists none. */
Breakdown *
csb_named_breakdown(void)
{
	return palloc0(sizeof(Breakdown));
}

/* This stands in for views/question.c. */
void
csb_form_question(FunctionCallInfo fcinfo, Question *question)
{
	static const double thresholds[NUM_THRESHOLDS] = {10, 100, 0.03, 10, 0.5, 24, 10, 150000, 800000};
	static const char *const values[NUM_SETTINGS] = {"16MB", "off", "off", "4096", "1", "off"};

	*question = (Question)
	{
		.past =
		{
			ADVISOR_RUNNING, &staged, staged_now, 0
		},
			.until = staged_now - number_of("ago", 0),
			.seconds = number_of("period", 0),
			.server =
		{
			.version = "18.0",
				.patched = number_of("patched", 0),
				.cpus = number_of("cpus", 2),
				.numa_nodes = number_of("numa_nodes", 1),
				.direct_io = number_of("direct_io", 0),
				.may_alter_system = true,
				.shared_memory = 32 * 1024 * 1024,
				.huge_page_size = number_of("huge_page_size", 0),
				.tick_ms = 1e-5,
				.our_sweep = number_of("our_sweep", 0),
				.probation = number_of("probation", 0),
				.bounded = number_of("bounded", 1),
				.batch_limit = number_of("batch_limit", 1),
		},
	};
	for (int i = 0; i < NUM_THRESHOLDS; i++)
		question->thresholds[i] = number_of(csb_threshold_names[i], thresholds[i]);
	for (int id = 0; id < NUM_SETTINGS; id++)
		question->server.settings[id] = (Setting)
	{
		values[id], FROM_FILE_OR_DEFAULT
	};
}
