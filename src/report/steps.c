/*-------------------------------------------------------------------------
 *
 * steps.c
 *	  The changes that follow from the verdicts, and the way back from each.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/evidence.h"

/*
 * Shared memory grows by a little more than the pool: by descriptors and tables
 * for each buffer, and by the buffers of WAL, the SLRUs and asynchronous I/O,
 * which follow the pool until they have so many bytes.  Too few huge pages can
 * keep a server down, so these figures are on the high side.
 */
#define OVERHEAD_PER_BYTE	0.025
#define FOLLOWERS_PER_BYTE	0.12
#define FOLLOWERS_MOST		(64.0 * 1024 * 1024)

/* The new value of each setting, or NULL */
typedef const char *Changes[NUM_SETTINGS];

/*
 * Write the statements that make some changes, and those that undo them.
 */
static void
write_changes(StringInfo out, const ServerFacts *server, Changes changes)
{
	StringInfoData way_back;

	initStringInfo(&way_back);
	for (int id = 0; id < NUM_SETTINGS; id++)
	{
		const Setting *old = &server->settings[id];
		const char *name = csb_setting_names[id];

		if (changes[id] == NULL || strcmp(changes[id], old->value) == 0)
			continue;

		if (old->source >= FROM_COMMAND_LINE)
		{
			appendStringInfo(out, "    -- set %s=%s %s\n", name, changes[id],
							 old->source == FROM_COMMAND_LINE ?
							 "on the server's command line, which overrides its files, and restart" :
							 "where this session, its role or its database sets it");
			appendStringInfo(&way_back, "    -- the way back: %s=%s, in the same place\n", name, old->value);
			continue;
		}

		/* Setting the old value would pin it over postgresql.conf for ever. */
		appendStringInfo(out, "    ALTER SYSTEM SET %s = '%s';\n", name, changes[id]);
		if (old->source == FROM_ALTER_SYSTEM)
			appendStringInfo(&way_back, "    -- the way back: ALTER SYSTEM SET %s = '%s';\n", name, old->value);
		else
			appendStringInfo(&way_back, "    -- the way back: ALTER SYSTEM RESET %s;\n", name);
	}
	appendStringInfoString(out, way_back.data);
}

static void
write_resizing(StringInfo out, const ServerFacts *server, const Verdict *pool)
{
	Changes		changes = {[SETTING_SHARED_BUFFERS] = pool->value};
	double		added = pool_bytes(pool->factor) - pool_bytes(TODAYS_FACTOR);

	appendStringInfo(out, "To resize the pool, do this and restart.  Expect %.0f reads a second %s.\n",
					 pool->reads_then, pool->kind == VERDICT_GROW ? "once it has filled" : "where it adds most");
	write_changes(out, server, changes);
	if (pool->kind != VERDICT_GROW)
		return;

	if (server->settings[SETTING_SHARED_BUFFERS].source != FROM_COMMAND_LINE)
		appendStringInfo(out, "If the server does not start, delete the line shared_buffers = '%s' from postgresql.auto.conf.\n",
						 pool->value);
	if (server->huge_page_size > 0)
	{
		double		bytes = server->shared_memory + added * (1 + OVERHEAD_PER_BYTE) +
			Min(added * FOLLOWERS_PER_BYTE, FOLLOWERS_MOST);

		appendStringInfo(out, "On huge pages it needs about %.0f of them, instead of %.0f; see vm.nr_hugepages.\n",
						 ceil(bytes / server->huge_page_size),
						 ceil((double) server->shared_memory / server->huge_page_size));
	}
}

static void
write_patching(StringInfo out, const ServerFacts *server, const Verdict *verdicts, double reads)
{
	const Verdict *probation = &verdicts[TOPIC_PROBATION];
	Changes		changes = {0};
	bool		any = false;

	for (int topic = TOPIC_PROBATION; topic < NUM_TOPICS; topic++)
	{
		const Verdict *verdict = &verdicts[topic];

		/* After "maybe", a profile comes first. */
		if (verdict->value == NULL || verdict->kind == VERDICT_MAYBE)
			continue;
		changes[verdict->setting] = verdict->value;
		changes[SETTING_ENABLED] = "on";
		any = true;
	}
	if (!any)
		return;

	if (probation->kind == VERDICT_STOP)
		appendStringInfoString(out, "To stop probation, do this and SELECT pg_reload_conf().");
	else if (server->patched)
		appendStringInfoString(out, "To use the patch, do this and SELECT pg_reload_conf().");
	else
		appendStringInfoString(out, "To try the patch, do this and restart on a patched server.");
	if (probation->value != NULL)
		appendStringInfo(out, "  Expect %.0f reads a second.\n",
						 reads * probation->reads_then / probation->reads_now);
	else
		appendStringInfoString(out, "  Expect the same reads.\n");
	write_changes(out, server, changes);
}

/*
 * "reads" is the rate that the report gives for today.
 */
void
csb_write_steps(StringInfo out, const ServerFacts *server, const Verdict *verdicts, double reads)
{
	if ((verdicts[TOPIC_POOL].needs_timing || verdicts[TOPIC_PROBATION].needs_timing) &&
		strcmp(server->settings[SETTING_TRACK_IO_TIMING].value, "on") != 0)
	{
		Changes		changes = {[SETTING_TRACK_IO_TIMING] = "on"};

		appendStringInfoString(out, "To time the reads, do this and SELECT pg_reload_conf().\n");
		write_changes(out, server, changes);
	}
	if (verdicts[TOPIC_POOL].value != NULL)
		write_resizing(out, server, &verdicts[TOPIC_POOL]);
	write_patching(out, server, verdicts, reads);
}
