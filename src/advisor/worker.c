/*-------------------------------------------------------------------------
 *
 * worker.c
 *	  The background worker that drives the advisor.
 *
 * Backends do nothing for it but report their large scans, and it needs no patch.
 * It makes a round often enough to see pages come and go in order, and sleeps in
 * between.
 *
 * The one lock that it shares with sweepers is the spinlock under which the
 * server reads its hand for us, as it does for the background writer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <dlfcn.h>

#include "access/xlogrecovery.h"
#include "advisor/scan_events.h"
#include "advisor/scan_queue.h"
#include "advisor/shared_state.h"
#include "compat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "settings.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/varlena.h"
#include "utils/wait_event.h"

/* Bounds on the time between rounds */
#define SHORTEST_NAP_MS	1
#define BUSY_NAP_MS		50
#define IDLE_NAP_MS		1000

/*
 * We aim for this many rounds for each pool's worth of misses, in the real pool
 * or in the smallest model, and for this many in each pass of a hand.
 */
#define ROUNDS_PER_POOL	16
#define ROUNDS_PER_PASS	2

/* How many buffers to patrol for each millisecond of a nap */
#define PATROL_PER_MS	256

/* The server's statistics are read no more often than this. */
#define STATISTICS_MS	40

/* All that the worker knows while it is watching */
typedef struct Advisor
{
	MemoryContext context;
	Observer   *observer;
	Models	   *models;
	ScanReader *scan_reader;
	double		nap_ms;
	double		interval_left_ms;	/* a nap ends with the current interval */
	double		last_round_ms;
	double		last_statistics_ms;
	XLogRecPtr	replayed;		/* as of the last round */
	uint32		resets;			/* of the totals, as of the last round */
} Advisor;

/* NULL while clocksweep_batch.advisor is off */
static Advisor *advisor = NULL;

PGDLLEXPORT void csb_advisor_main(Datum arg);

static const char *
file_name(const char *path)
{
	const char *slash = last_dir_separator(path);

	return slash ? slash + 1 : path;
}

/*
 * Return our entry in shared_preload_libraries, which can be a path outside
 * $libdir.  The worker has to load the very same file.  Our full path would do
 * too, but servers before 17 have room for only 95 bytes of it.
 */
static const char *
preloaded_name(void)
{
	Dl_info		self = {.dli_fname = ""};
	List	   *libraries;
	ListCell   *cell;

	/* We are loaded, and the server has parsed the list, so neither can fail. */
	(void) dladdr(&advisor, &self);
	(void) SplitDirectoriesString(pstrdup(shared_preload_libraries_string), ',', &libraries);

	foreach(cell, libraries)
	{
		const char *listed = file_name(lfirst(cell));

		if (strcmp(file_name(self.dli_fname), listed) == 0 ||
			strcmp(file_name(self.dli_fname), psprintf("%s.so", listed)) == 0)
			return lfirst(cell);
	}

	/* Another library has loaded us. */
	return self.dli_fname;
}

/*
 * With no slot free, the server logs that and starts without the worker.
 */
void
csb_register_advisor(void)
{
	/*
	 * The worker uses no database.  It asks for a connection all the same,
	 * because only then does it appear in pg_stat_activity.
	 */
	BackgroundWorker worker = {
		.bgw_name = ADVISOR_NAME,
		.bgw_type = ADVISOR_NAME,
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = 1,
		.bgw_function_name = "csb_advisor_main",
	};
	const char *path = preloaded_name();

	if (strlcpy(worker.bgw_library_name, path, sizeof(worker.bgw_library_name)) <
		sizeof(worker.bgw_library_name))
		RegisterBackgroundWorker(&worker);
	else
		ereport(WARNING,
				(errcode(ERRCODE_NAME_TOO_LONG),
				 errmsg("clocksweep_batch cannot start its advisor: path \"%s\" is longer than %zu bytes",
						path, sizeof(worker.bgw_library_name) - 1)));
}

/*
 * Plan the next nap, from how much there was to see after the last.
 */
static double
next_nap(double nap_ms, const Round *round, uint64 smallest_misses)
{
	double		smallest_model = csb_size_factors[0] * SAMPLE_SIZE;
	double		pools = Max((double) round->misses / NBuffers,
							smallest_misses / smallest_model);
	double		rounds_needed = Max(pools * ROUNDS_PER_POOL,
									(double) round->ticks / NBuffers * ROUNDS_PER_PASS);
	bool		idle = round->events.count == 0 && round->misses == 0 &&
		round->ring_pages == 0 && round->ticks == 0 && round->scans == NIL;

	/* Speed up at once, but slow down by steps: a pause may be short. */
	nap_ms /= Max(rounds_needed, 0.8);

	return Max(Min(nap_ms, idle ? IDLE_NAP_MS : BUSY_NAP_MS), SHORTEST_NAP_MS);
}

/*
 * Make a round, and post the results.
 *
 * The first round, and the first after a reset, is not counted.  It catches up
 * with the whole pool, and so with all that happened before.
 */
static void
run_round(bool first)
{
	double		now_ms = 1000 * monotonic_seconds();
	uint32		resets = csb_count_resets();
	bool		counted = !first && resets == advisor->resets;
	bool		statistics_due = now_ms - advisor->last_statistics_ms >= STATISTICS_MS;
	XLogRecPtr	replayed = GetXLogReplayRecPtr(NULL);
	Totals		totals = {0};
	IoCounts	io;
	uint64		queue_end;
	Round	   *round;
	Policy		in_use;
	uint64		smallest_misses;
	ListCell   *cell;

	/* Read these first, so that they have no reads that the round lacks. */
	if (statistics_due)
	{
		csb_read_io_counts(&io);
		advisor->last_statistics_ms = now_ms;
	}
	queue_end = csb_scan_queue_end();

	round = csb_make_round(advisor->observer, counted ? (int) (PATROL_PER_MS * advisor->nap_ms) : NBuffers);
	csb_add_scans(advisor->scan_reader, round, queue_end);

	in_use = round->probation ? POLICY_PROBATION : POLICY_SERVER;
	csb_run_models(advisor->models, &round->events, in_use, &totals.models);

	/*
	 * Many misses in the smallest model shorten the next nap, and can mean
	 * that this round was late.  Count them before the scans are replayed: a
	 * scan waits in the queue, so a long nap loses nothing of it.
	 */
	smallest_misses = totals.models.misses[POLICY_SERVER][0];
	csb_count_round(&totals, round, now_ms - advisor->last_round_ms, advisor->nap_ms);
	foreach(cell, round->scans)
		csb_replay_scan(advisor->models, lfirst(cell), in_use, &totals.models);
	round->model_passes = csb_model_passes(advisor->models);
	totals.replayed_bytes = replayed - advisor->replayed;

	if (counted)
		advisor->nap_ms = next_nap(advisor->nap_ms, round, smallest_misses);
	else
	{
		memset(&totals, 0, sizeof(Totals));

		/* A reset often comes just before a load, so be ready for one. */
		advisor->nap_ms = SHORTEST_NAP_MS;
	}

	advisor->interval_left_ms = 1000 * csb_post_round(round, counted, resets, &totals, statistics_due ? &io : NULL);
	advisor->last_round_ms = now_ms;
	advisor->replayed = replayed;
	advisor->resets = resets;
}

/*
 * Begin to watch.  If "afresh", the counts so far are discarded.
 */
static void
start_watching(bool afresh)
{
	MemoryContext context = AllocSetContextCreate(TopMemoryContext, ADVISOR_NAME,
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext oldcontext = MemoryContextSwitchTo(context);
	Advisor    *fresh = palloc0(sizeof(Advisor));

	fresh->context = context;
	fresh->observer = csb_create_observer(SAMPLE_SIZE);
	fresh->models = csb_create_models(SAMPLE_SIZE);
	fresh->scan_reader = csb_create_scan_reader();
	fresh->nap_ms = SHORTEST_NAP_MS;
	advisor = fresh;
	MemoryContextSwitchTo(oldcontext);

	if (afresh)
	{
		csb_reset_advice();
		csb_reset_server_searches();
	}
	run_round(true);
	csb_worker_is_watching(true);
}

static void
stop_watching(void)
{
	if (advisor == NULL)
		return;

	csb_worker_is_watching(false);
	csb_stop_observing(advisor->observer);
	MemoryContextDelete(advisor->context);
	advisor = NULL;
}

static void
stop_at_exit(int code, Datum arg)
{
	stop_watching();
}

void
csb_advisor_main(Datum arg)
{
	uint32		wait_event;
	bool		afresh;

	if (!csb_have_advisor)
	{
		ereport(WARNING,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch cannot run its advisor: another library did not pass on the shared memory hooks"),
				 errhint("Put clocksweep_batch last in \"shared_preload_libraries\", and restart the server.")));

		/* With an exit code of zero, we are not restarted. */
		proc_exit(0);
	}

	/* The default handler would exit at once, even with a lock held. */
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGINT, PG_SIG_IGN);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	MemoryContextSwitchTo(TopMemoryContext);

	wait_event = CSB_WAIT_EVENT("ClocksweepBatchAdvisor");
	before_shmem_exit(stop_at_exit, 0);

	/* After a restart of the worker alone, the counts carry on. */
	afresh = !csb_worker_has_started();

	while (!ShutdownRequestPending)
	{
		if (!csb_advisor)
		{
			stop_watching();
			afresh = true;
		}
		else if (advisor == NULL)
			start_watching(afresh);
		else
			run_round(false);

		(void) WaitLatch(MyLatch,
						 WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (advisor ? WL_TIMEOUT : 0),
						 advisor ? (long) Min(advisor->nap_ms, Max(advisor->interval_left_ms, 0) + 1) : -1,
						 wait_event);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();

		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}

	/* With this exit code we are restarted, unless the server is stopping. */
	proc_exit(1);
}
