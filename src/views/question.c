/*-------------------------------------------------------------------------
 *
 * question.c
 *	  Copying all that a report is made from: arguments, history and settings.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>
#include <unistd.h>

#include "access/xlog.h"
#include "compat.h"
#include "hook_api.h"
#include "numa/topology.h"
#include "postmaster/bgwriter.h"
#include "settings.h"
#include "storage/bufmgr.h"
#include "storage/fd.h"
#include "storage/pg_shmem.h"
#include "sweep/sweep.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"
#include "utils/timestamp.h"
#include "views/question.h"

/* The thresholds follow these two arguments. */
#define PERIOD_ARG		0
#define UNTIL_ARG		1
#define FIRST_THRESHOLD_ARG 2

/* The server's pool if no file sets one, in buffers */
#define DEFAULT_SHARED_BUFFERS "16384"

static void
refuse(const char *name, const char *demand)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("\"%s\" must %s", name, demand)));
}

static void
read_thresholds(FunctionCallInfo fcinfo, double *thresholds)
{
	if (PG_NARGS() != FIRST_THRESHOLD_ARG + NUM_THRESHOLDS)
		elog(ERROR, "incorrect number of arguments");

	for (int i = 0; i < NUM_THRESHOLDS; i++)
	{
		int			arg = FIRST_THRESHOLD_ARG + i;

		thresholds[i] = PG_ARGISNULL(arg) ? NAN :
			DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, PG_GETARG_DATUM(arg)));
		if (!isfinite(thresholds[i]) || thresholds[i] < 0)
			refuse(csb_threshold_names[i], "be a finite number that is not negative");
	}
	if (thresholds[SHRINK_HOURS] > HISTORY_HOURS)
		refuse("shrink_hours", psprintf("be at most %d, which is as long as the history", HISTORY_HOURS));
}

/*
 * Put the period on the history's clock.
 */
static void
read_period(FunctionCallInfo fcinfo, Question *question)
{
	question->until = question->past.now;

	if (!PG_ARGISNULL(PERIOD_ARG))
	{
		question->seconds = DatumGetFloat8(DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"),
															   PG_GETARG_DATUM(PERIOD_ARG)));
		if (!isfinite(question->seconds) || question->seconds <= 0)
			refuse("period", "be positive and finite");
	}

	if (!PG_ARGISNULL(UNTIL_ARG))
	{
		TimestampTz until = PG_GETARG_TIMESTAMPTZ(UNTIL_ARG);

		if (TIMESTAMP_NOT_FINITE(until) || until > question->past.wall_now)
			refuse("until", "be a finite time that is not in the future");
		question->until -= (double) (question->past.wall_now - until) / USECS_PER_SEC;
	}
}

/* Where a setting's value has come from, as pg_settings has it */
static SettingSource
source_of(const struct config_generic *setting)
{
	const char *slash = setting->sourcefile ? last_dir_separator(setting->sourcefile) : NULL;

	if (setting->source == PGC_S_ARGV)
		return FROM_COMMAND_LINE;
	if (setting->source > PGC_S_ARGV)
		return FROM_SESSION;
	if (setting->source == PGC_S_FILE && slash && strcmp(slash + 1, PG_AUTOCONF_FILENAME) == 0)
		return FROM_ALTER_SYSTEM;
	return FROM_FILE_OR_DEFAULT;
}

/*
 * Return the entries of the configuration files, or NULL if they have errors.
 *
 * The parser logs each optional file that is missing, which would happen at
 * every poll of a monitor.  Its other messages quote the files, which only a
 * superuser may see.  So we silence it.
 */
static ConfigVariable *
read_configuration(void)
{
	int			nest_level = NewGUCNestLevel();
	ConfigVariable *head = NULL;
	ConfigVariable *tail = NULL;
	bool		valid;

	(void) set_config_option("log_min_messages", "fatal", PGC_SUSET,
							 PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	(void) set_config_option("client_min_messages", "error", PGC_SUSET,
							 PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	valid = ParseConfigFile(ConfigFileName, true, NULL, 0, 0, LOG, &head, &tail) &&
		ParseConfigFile(PG_AUTOCONF_FILENAME, false, NULL, 0, 0, LOG, &head, &tail);
	AtEOXact_GUC(true, nest_level);

	return valid ? head : NULL;
}

/*
 * Return the shared_buffers that a restart would give, or NULL if it is today's.
 *
 * We read the configuration files as the postmaster would, since the server's
 * flag pending_restart does not tell the value, and is set only by a reload.
 */
static const char *
pending_pool(SettingSource source)
{
	const char *name = csb_setting_names[SETTING_SHARED_BUFFERS];
	const char *value = DEFAULT_SHARED_BUFFERS;
	ConfigVariable *head;
	int			buffers;

	/* Files that are overridden, or have errors, bring no new pool. */
	if (source == FROM_COMMAND_LINE)
		return NULL;
	head = read_configuration();
	if (head == NULL)
		return NULL;

	for (ConfigVariable *item = head; item != NULL; item = item->next)
	{
		if (pg_strcasecmp(item->name, name) == 0)
			value = item->value;
	}

	if (!parse_int(value, &buffers, GUC_UNIT_BLOCKS, NULL) || buffers == NBuffers)
		return NULL;
	return csb_pool_setting((int64) buffers * BLCKSZ);
}

static void
read_settings(Setting *settings)
{
	int			count;
	struct config_generic **all = CSB_GET_GUC_VARIABLES(&count);

	for (int id = 0; id < NUM_SETTINGS; id++)
	{
		settings[id].value = GetConfigOptionByName(csb_setting_names[id], NULL, false);
		for (int i = 0; i < count; i++)
		{
			if (strcmp(all[i]->name, csb_setting_names[id]) == 0)
				settings[id].source = source_of(all[i]);
		}
	}
	settings[SETTING_SHARED_BUFFERS].pending =
		pending_pool(settings[SETTING_SHARED_BUFFERS].source);
}

/* The value of a setting, or "" if this server has no such setting */
static const char *
setting_value(const char *name)
{
	const char *value = GetConfigOption(name, true, false);

	return value ? value : "";
}

static WriterSettings
describe_writer(void)
{
	int			count;
	struct config_generic **all = CSB_GET_GUC_VARIABLES(&count);
	WriterSettings writer = {
		.delay_ms = BgWriterDelay,
		.limit = bgwriter_lru_maxpages,
		.multiplier = bgwriter_lru_multiplier,
		.flush_after = bgwriter_flush_after,
	};

	/* A value of our role or database hides the server's; suppose 0 then. */
	for (int i = 0; i < count; i++)
	{
		if (strcmp(all[i]->name, "backend_flush_after") == 0 && all[i]->reset_source <= PGC_S_ARGV)
			writer.backends_flush_after = atoi(GetConfigOptionResetString(all[i]->name));
	}
	return writer;
}

/*
 * Would ALTER SYSTEM work?  Before allow_alter_system came in 17, the way to
 * forbid it was to make its file read-only.
 */
static bool
may_alter_system(void)
{
	return strcmp(setting_value("allow_alter_system"), "off") != 0 &&
		(access(PG_AUTOCONF_FILENAME, W_OK) == 0 || errno == ENOENT);
}

static void
describe_server(ServerFacts *server)
{
	const char *version = setting_value("server_version");

	server->version = pnstrdup(version, strcspn(version, " "));
	server->patched = find_sweep_hook() != NULL;
	server->standby = RecoveryInProgress();
	server->cpus = csb_topology.cpus;
	server->numa_nodes = csb_topology.numa_nodes;
	server->direct_io = CSB_DIRECT_IO;
	server->may_alter_system = may_alter_system();
	server->huge_pages = huge_pages != HUGE_PAGES_OFF;
	server->tick_ms = csb_tick_ms;
	read_settings(server->settings);
	server->writer = describe_writer();

	server->our_sweep = csb_inactive_reason() == NULL;
	server->probation = csb_probation_in_use();
	server->bounded = csb_max_sweep_ticks > 0 && csb_max_sweep_ticks <= STALL_TICKS;
	server->batch_limit = csb_limit(csb_batch_size, NULL);
	if (server->our_sweep)
		server->searches = csb_take_snapshot()->searches;
}

void
csb_form_question(FunctionCallInfo fcinfo, Question *question)
{
	memset(question, 0, sizeof(Question));
	read_thresholds(fcinfo, question->thresholds);
	csb_read_history(&question->past);
	read_period(fcinfo, question);
	describe_server(&question->server);
	if (question->past.history == NULL)
		question->server.absence = csb_explain_absence(question->past.state);
}
