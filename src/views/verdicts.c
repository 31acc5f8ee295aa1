/*-------------------------------------------------------------------------
 *
 * verdicts.c
 *	  The SQL functions that give the verdicts and the report.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "views/question.h"
#include "views/relations.h"
#include "views/row.h"

#define VERDICTS_COLS	8

PG_FUNCTION_INFO_V1(clocksweep_batch_verdicts);
PG_FUNCTION_INFO_V1(clocksweep_batch_report);

static const char *const topic_names[NUM_TOPICS] = {
	[TOPIC_POOL] = "pool",
	[TOPIC_PROBATION] = "probation",
	[TOPIC_BATCHES] = "batches",
	[TOPIC_STALLS] = "stalls",
	[TOPIC_WRITER] = "writer",
};

static const char *const verdict_names[] = {
	[VERDICT_UNKNOWN] = "unknown",
	[VERDICT_GROW] = "grow",
	[VERDICT_SHRINK] = "shrink",
	[VERDICT_KEEP] = "keep",
	[VERDICT_USE] = "use",
	[VERDICT_MAYBE] = "maybe",
	[VERDICT_IN_USE] = "in_use",
	[VERDICT_NOT_NEEDED] = "not_needed",
	[VERDICT_STOP] = "stop",
	[VERDICT_TUNE] = "tune",
};

/*
 * A row for each topic.
 */
Datum
clocksweep_batch_verdicts(PG_FUNCTION_ARGS)
{
	Question	question;
	Verdict		verdicts[NUM_TOPICS];

	begin_rows(fcinfo, VERDICTS_COLS);
	csb_form_question(fcinfo, &question);
	csb_give_verdicts(&question, verdicts);

	for (int topic = 0; topic < NUM_TOPICS; topic++)
	{
		const Verdict *verdict = &verdicts[topic];
		Row			row = {0};

		put_text(&row, topic_names[topic]);
		put_text(&row, verdict_names[verdict->kind]);
		put_text(&row, verdict->kind != VERDICT_UNKNOWN ? verdict->reason :
				 psprintf("%s  %s", verdict->reason, verdict->remedy));
		put_text(&row, verdict->value ? csb_setting_names[verdict->setting] : NULL);
		put_text(&row, verdict->value);
		put_if(&row, verdict->has_reads, Float8GetDatum(verdict->reads_now));
		put_if(&row, verdict->has_reads, Float8GetDatum(verdict->reads_then));
		put_percent_if(&row, true, verdict->covered);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}

/*
 * A row for each line of the report.
 */
Datum
clocksweep_batch_report(PG_FUNCTION_ARGS)
{
	Question	question;
	char	   *line;
	char	   *end;

	begin_values(fcinfo);
	csb_form_question(fcinfo, &question);
	question.breakdown = csb_named_breakdown(true);

	for (line = csb_write_report(&question); (end = strchr(line, '\n')) != NULL; line = end + 1)
	{
		Row			row = {0};

		*end = '\0';
		put_text(&row, line);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}
