/*-------------------------------------------------------------------------
 *
 * steps.c
 *	  The changes that follow from the verdicts, and the way back from each.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "report/verdicts.h"

/* What makes a change take effect */
#define RELOAD		"SELECT pg_reload_conf()"
#define RESTART		"restart"

/*
 * Does undoing a change take the old value, rather than a RESET?  We prefer the
 * RESET, because ALTER SYSTEM SET would override postgresql.conf for ever.
 */
static bool
must_restore(const Setting *old)
{
	return old->source == FROM_ALTER_SYSTEM || old->pending != NULL;
}

/*
 * Write the line that changes a setting to "out", and the line that undoes that
 * to "way_back".  They are SQL if ALTER SYSTEM works, and otherwise lines for
 * a configuration file.
 */
static void
write_change(StringInfo out, StringInfo way_back, const ServerFacts *server,
			 SettingId id, const char *value)
{
	const Setting *old = &server->settings[id];
	const char *name = csb_setting_names[id];
	const char *comment = server->may_alter_system ? "--" : "#";

	appendStringInfo(way_back, "    %s the way back: ", comment);
	if (old->source >= FROM_COMMAND_LINE)
	{
		appendStringInfo(out, "    %s set %s=%s %s", comment, name, value,
						 old->source == FROM_COMMAND_LINE ?
						 "on the server's command line, which overrides its files, and restart" :
						 "where this session, its role or its database sets it");
		appendStringInfo(way_back, "%s=%s, in the same place\n",
						 name, old->value);
	}
	else if (!server->may_alter_system)
	{
		appendStringInfo(out, "    %s = '%s'", name, value);
		if (old->source == FROM_ALTER_SYSTEM)
			appendStringInfoString(out, "    # and take it out of postgresql.auto.conf");
		appendStringInfo(way_back, "%s = '%s'\n", name, old->value);
	}
	else
	{
		appendStringInfo(out, "    ALTER SYSTEM SET %s = '%s';", name, value);
		if (must_restore(old))
			appendStringInfo(way_back, "ALTER SYSTEM SET %s = '%s';\n",
							 name, old->value);
		else
			appendStringInfo(way_back, "ALTER SYSTEM RESET %s;\n", name);
	}

	if (old->pending != NULL)
		appendStringInfo(out, "    %s instead of the pending %s",
						 comment, old->pending);
	appendStringInfoChar(out, '\n');
}

/*
 * Write a step: its purpose, what makes it take effect, and what to expect of
 * it unless that is NULL.  Then write its changes, and the way back from them.
 * If today's settings have all of those values already, write nothing.
 */
static void
write_step(StringInfo out, const ServerFacts *server, const char *purpose,
		   const char *action, const char *expectation, const Changes changes)
{
	StringInfo	lines = makeStringInfo();
	StringInfo	way_back = makeStringInfo();

	for (int id = 0; id < NUM_SETTINGS; id++)
	{
		if (changes[id] && strcmp(changes[id], server->settings[id].value) != 0)
			write_change(lines, way_back, server, id, changes[id]);
	}
	if (lines->len == 0)
		return;

	appendStringInfo(out, "%s, %s and %s.", purpose,
					 server->may_alter_system ? "do this" :
					 "set this wherever the configuration is managed,", action);
	if (expectation != NULL)
		appendStringInfo(out, "  %s", expectation);
	appendStringInfo(out, "\n%s%s", lines->data, way_back->data);
}

static void
write_resizing(StringInfo out, const ServerFacts *server, const Verdict *pool)
{
	const Setting *old = &server->settings[SETTING_SHARED_BUFFERS];
	Changes		changes = {[SETTING_SHARED_BUFFERS] = pool->value};

	write_step(out, server, "To resize the pool", RESTART,
			   psprintf("Expect %.0f reads a second %s.", pool->expected_reads,
						pool->kind == VERDICT_GROW ? "once it has filled" :
						"where it adds most"),
			   changes);
	appendStringInfoString(out, "A restart ends the history; save it first: \\copy (TABLE clocksweep_batch_history) TO old.csv CSV HEADER\n");
	if (pool->kind != VERDICT_GROW)
		return;

	/* ALTER SYSTEM needs a running server, so this way back is by hand. */
	if (server->may_alter_system && old->source != FROM_COMMAND_LINE)
	{
		if (must_restore(old))
			appendStringInfo(out, "If the server does not start, put shared_buffers = '%s' back in postgresql.auto.conf.\n",
							 old->value);
		else
			appendStringInfo(out, "If the server does not start, delete the line shared_buffers = '%s' from postgresql.auto.conf.\n",
							 pool->value);
	}
	if (server->huge_pages)
		appendStringInfoString(out, "For vm.nr_hugepages, run this while the server is down: postgres -C shared_memory_size_in_huge_pages\n");
}

static void
write_patching(StringInfo out, const Evidence *evidence,
			   const Verdict *verdicts, double reads)
{
	const ServerFacts *server = evidence->server;
	const Verdict *probation = &verdicts[TOPIC_PROBATION];
	Changes		changes = {0};
	const char *expectation = "Expect the same reads.";

	for (int topic = TOPIC_PROBATION; topic <= TOPIC_STALLS; topic++)
	{
		const Verdict *verdict = &verdicts[topic];

		/* After "maybe", a profile comes first. */
		if (verdict->value == NULL || verdict->kind == VERDICT_MAYBE)
			continue;
		changes[verdict->setting] = verdict->value;
		changes[SETTING_ENABLED] = "on";
	}

	if (probation->value != NULL)
		expectation = psprintf("Expect %.0f reads a second.",
							   probation->reads_then * reads /
							   evidence->pools[TODAYS_FACTOR].observed);

	if (probation->value != NULL && server->probation)
		write_step(out, server, "To stop probation", RELOAD, expectation, changes);
	else if (server->patched)
		write_step(out, server, "To use the patch", RELOAD, expectation, changes);
	else
		write_step(out, server, "To try the patch", "restart on a patched server",
				   expectation, changes);
}

/*
 * "reads" is the rate that the report gives for today.
 */
void
csb_write_steps(StringInfo out, const Evidence *evidence,
				const Verdict *verdicts, double reads)
{
	const ServerFacts *server = evidence->server;
	Changes		timing = {[SETTING_TRACK_IO_TIMING] = "on"};
	bool		needs_timing = false;

	for (int topic = 0; topic < NUM_TOPICS; topic++)
		needs_timing |= verdicts[topic].needs_timing;
	if (needs_timing)
		write_step(out, server, "To time reads and writes", RELOAD, NULL, timing);
	if (verdicts[TOPIC_WRITER].kind == VERDICT_TUNE)
		write_step(out, server, "To tune the writer", RELOAD,
				   "A checkpoint's sync may take longer.",
				   verdicts[TOPIC_WRITER].changes);
	if (verdicts[TOPIC_POOL].value != NULL)
		write_resizing(out, server, &verdicts[TOPIC_POOL]);
	write_patching(out, evidence, verdicts, reads);
}
