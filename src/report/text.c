/*-------------------------------------------------------------------------
 *
 * text.c
 *	  The report, as text for one screen.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/verdicts.h"

/* Paragraphs are wrapped to this width.  The last five lines never are. */
#define WIDTH		100

static void
write_wrapped(StringInfo out, const char *label, const char *words)
{
	int			indent = strlen(label);

	appendStringInfoString(out, label);
	while (indent + strlen(words) > WIDTH)
	{
		int			length = WIDTH - indent;

		while (length > 1 && (words[length] != ' ' || words[length - 1] == ' '))
			length--;
		appendStringInfo(out, "%.*s\n%*s", length, words, indent, "");
		words += length + strspn(words + length, " ");
	}
	appendStringInfo(out, "%s\n", words);
}

/*
 * Return the comparison that the report's figures are scaled to.  Each pool is
 * judged on different intervals, so their rates cannot be compared as they are.
 */
static const Comparison *
basis_of(const Evidence *evidence, const Verdict *pool)
{
	if (pool->kind == VERDICT_GROW)
		return &evidence->pools[pool->factor];
	return evidence->pools[TODAYS_FACTOR].problem ? &evidence->load : &evidence->pools[TODAYS_FACTOR];
}

static void
write_heading(StringInfo out, const Evidence *evidence, const Comparison *basis)
{
	const ServerFacts *server = evidence->server;
	const Period *period = &evidence->period;
	double		seconds = period->totals.seconds;

	appendStringInfo(out, "Server: PostgreSQL %s, %s %s; probation %s\n", server->version,
					 server->patched ? "patched" : "stock", server->standby ? "standby" : "primary",
					 period->hand.probation == WAS_SWITCHED ? "in use for part of the window" :
					 period->probation ? "in use" : "not in use");

	if (period->count > 0)
		appendStringInfo(out, "Window: %s from %s\n",
						 seconds < 2 * SECS_PER_HOUR ? psprintf("%.0f s", seconds) :
						 psprintf("%.1f h", seconds / SECS_PER_HOUR),
						 csb_time_of(evidence, period->intervals[0].start));

	if (basis->problem == NULL)
	{
		appendStringInfo(out, "Reads:  %.0f a second%s, ", basis->observed,
						 seconds > SECS_PER_HOUR ? " in the busiest hour" : "");
		if (basis->timing == TIMING_NONE)
			appendStringInfoString(out, "not timed\n");
		else
			appendStringInfo(out, "%s%.3f ms each\n",
							 basis->timing == TIMING_EXACT ? "" : "at least ", basis->least_ms);
	}

	if (period->hand.stalls > 0 || csb_watched_share(period) > 0)
		appendStringInfo(out, "Stalls: " UINT64_FORMAT "%s\n", period->hand.stalls,
						 period->hand.stalls == 0 ? "" :
						 psprintf("; the longest took about %.1f ms", period->hand.longest_stall * server->tick_ms));
	else if (server->our_sweep)
		appendStringInfo(out, "Stalls: " UINT64_FORMAT " since the counters were reset\n", server->searches.stalls);
	else
		appendStringInfoString(out, "Stalls: not measured\n");
}

static void
write_table(StringInfo out, const Evidence *evidence, const Comparison *basis)
{
	appendStringInfoString(out,
						   "                  the server's own policy    with probation\n"
						   "shared_buffers      reads/s  ms/s saved     reads/s  ms/s saved\n");

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		const Comparison *pool = &evidence->pools[factor];
		double		scale = pool->observed > 0 ? basis->observed / pool->observed : 1;
		double		today = scale * pool->today[evidence->period.probation ? POLICY_PROBATION : POLICY_SERVER];

		appendStringInfo(out, "%14s ", csb_pool_size(factor));
		for (int policy = 0; policy < NUM_POLICIES && pool->problem == NULL; policy++)
		{
			double		reads = scale * pool->other[policy];

			appendStringInfo(out, "%12.0f%12s", reads, basis->timing == TIMING_NONE ? "" :
							 psprintf("%lld", llrint(csb_waiting_ms(pool, today - reads, basis->least_ms))));
		}
		if (pool->problem != NULL)
			appendStringInfo(out, "%48s  %s", "", pool->problem_code);
		if (factor == TODAYS_FACTOR)
			appendStringInfoString(out, pool->problem ? ", today" : "  today");

		while (out->data[out->len - 1] == ' ')
			out->len--;
		appendStringInfoChar(out, '\n');
	}
}

/* Does the largest pool save two percentage points more than the one below? */
static bool
still_improving(const Evidence *evidence)
{
	const Comparison *largest = &evidence->pools[NUM_FACTORS - 1];
	const Comparison *next = largest - 1;

	return largest->problem == NULL && next->problem == NULL &&
		percent_saved(largest->today[POLICY_SERVER], largest->other[POLICY_SERVER]) >=
		percent_saved(next->today[POLICY_SERVER], next->other[POLICY_SERVER]) + 2;
}

static void
write_notes(StringInfo out, const Evidence *evidence, const Comparison *basis)
{
	StringInfoData thresholds;

	if (basis->timing != TIMING_NONE)
		appendStringInfoString(out, "\"Saved\" is waiting for reads, summed over all sessions.  It is no promise of throughput.\n");
	if (still_improving(evidence))
		appendStringInfoString(out, "The largest pool is still improving, so one beyond this table may save more.\n");
	appendStringInfoString(out, "This report cannot see free memory.  A larger pool takes its memory from the kernel's cache.\n");

	initStringInfo(&thresholds);
	for (int i = 0; i < NUM_THRESHOLDS; i++)
		appendStringInfo(&thresholds, " %s=%.10g", csb_threshold_names[i], evidence->thresholds[i]);
	write_wrapped(out, "Thresholds: ", thresholds.data + 1);
}

/* Say why there is no verdict, or why it rests on only a part of the period. */
static void
write_caveat(StringInfo out, const Verdict *verdicts, const Comparison *basis)
{
	for (int topic = 0; topic < NUM_TOPICS; topic++)
	{
		if (verdicts[topic].kind == VERDICT_UNKNOWN && !verdicts[topic].has_reads)
		{
			write_wrapped(out, "Caveat: ", verdicts[topic].reason);
			return;
		}
	}
	if (basis->left_out != NULL)
		write_wrapped(out, "Caveat: ", psprintf("The figures rest on %.0f%% of the period.  %s",
												100 * basis->covered, basis->left_out->cause));
}

static const char *
summary(const Verdict *verdict)
{
	if (verdict->kind != VERDICT_UNKNOWN)
		return verdict->reason;
	return verdict->has_reads ? psprintf("Undecided.  %s", verdict->reason) : "No recommendation.";
}

/* Probation and the stalls in one line, whichever calls for a change */
static const char *
summary_of_patch(const Verdict *probation, const Verdict *stalls)
{
	if (stalls->kind != VERDICT_USE)
		return summary(probation);
	if (probation->value == NULL)
		return stalls->reason;
	return psprintf("%s  %s", probation->reason,
					stalls->value ? "The bound would end the stalls." : stalls->reason);
}

/* The one thing to do next: the cheaper changes come first */
static const char *
next_step(const ServerFacts *server, const Verdict *verdicts)
{
	const Verdict *pool = &verdicts[TOPIC_POOL];
	const Verdict *batches = &verdicts[TOPIC_BATCHES];
	const Verdict *stalls = &verdicts[TOPIC_STALLS];
	bool		patch = verdicts[TOPIC_PROBATION].value || stalls->value ||
		(batches->value && batches->kind != VERDICT_MAYBE);

	if (patch && server->patched)
		return "Change the patch's settings, as above, which needs no restart.  Then ask again.";
	if (stalls->kind == VERDICT_USE && stalls->remedy != NULL)
		return stalls->remedy;
	if (verdicts[TOPIC_WRITER].kind == VERDICT_TUNE)
		return "Tune the writer as above, which needs no restart.  Then ask again.";
	if (pool->kind == VERDICT_GROW)
		return "If the memory is free, resize the pool as above.  Then ask again.";
	if (patch)
		return "Try the patch on a standby: see \"Canary on a standby\" in docs/runbook.md.";
	if (pool->kind == VERDICT_SHRINK)
		return "If this period had your busiest times, resize the pool as above.  Then ask again.";

	for (int topic = 0; topic < NUM_TOPICS; topic++)
	{
		if (verdicts[topic].kind == VERDICT_UNKNOWN)
			return verdicts[topic].remedy;
	}
	if (batches->kind == VERDICT_MAYBE || batches->kind == VERDICT_USE)
		return "Profile at peak load: see \"Would batches help?\" in docs/do-i-need-it.md.";
	return pool->remedy ? pool->remedy : "Change nothing.";
}

/* Leave an empty line, unless there is one already. */
static void
end_paragraph(StringInfo out)
{
	if (out->data[out->len - 2] != '\n')
		appendStringInfoChar(out, '\n');
}

/*
 * Return the report.  Each of its lines ends with a newline.
 */
char *
csb_write_report(const Question *question)
{
	StringInfo	out = makeStringInfo();
	Evidence	evidence;
	Verdict		verdicts[NUM_TOPICS];
	const Comparison *basis;

	csb_gather_evidence(question, &evidence);
	csb_judge(&evidence, verdicts);
	basis = basis_of(&evidence, &verdicts[TOPIC_POOL]);

	write_heading(out, &evidence, basis);
	end_paragraph(out);
	if (evidence.period.count > 0)
		write_table(out, &evidence, basis);
	write_notes(out, &evidence, basis);
	write_caveat(out, verdicts, basis);
	end_paragraph(out);
	csb_write_gainers(out, &evidence, verdicts);
	csb_write_prewarming(out, &evidence);
	end_paragraph(out);
	csb_write_steps(out, &evidence, verdicts, basis->observed);
	end_paragraph(out);

	appendStringInfo(out, "Pool:    %s\n", summary(&verdicts[TOPIC_POOL]));
	appendStringInfo(out, "Patch:   %s\n", summary_of_patch(&verdicts[TOPIC_PROBATION], &verdicts[TOPIC_STALLS]));
	appendStringInfo(out, "Batches: %s\n", summary(&verdicts[TOPIC_BATCHES]));
	appendStringInfo(out, "Writer:  %s\n", summary(&verdicts[TOPIC_WRITER]));
	appendStringInfo(out, "Next:    %s\n", next_step(&question->server, verdicts));

	return out->data;
}
