/*-------------------------------------------------------------------------
 *
 * worker.c
 *	  The background worker that watches evictions, and its shared tally.
 *
 * Backends do nothing for it, and it needs no hook.  What it remembers of the
 * pool is in its own memory.  Only the tally is shared, under a spinlock that
 * nobody else takes but to read a view or to reset it.  The one other lock is
 * the spinlock under which the server reads its hand for us, as it does for
 * the background writer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "clock.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#define ADVISOR_NAME	"clocksweep_batch advisor"

/* Bounds on the time between polls */
#define SHORTEST_NAP_MS	2
#define BUSY_NAP_MS		50
#define IDLE_NAP_MS		1000

typedef struct AdvisorShared
{
	slock_t		mutex;			/* protects all of the rest */
	bool		started;		/* has a worker ever run? */
	Latch	   *latch;			/* the worker's, or NULL */
	uint32		resets;
	uint64		ticks;			/* of both hands, as far as accounted for */
	Tally		tally;			/* since the last reset */
} AdvisorShared;

/* NULL if the advisor is off */
static AdvisorShared *shared = NULL;

PGDLLEXPORT void csb_advisor_main(Datum arg);

/*
 * With no slot free, the server logs that and starts without the worker.
 */
void
csb_register_advisor(void)
{
	/* It uses no database, but only so is it in pg_stat_activity. */
	BackgroundWorker worker = {
		.bgw_name = ADVISOR_NAME,
		.bgw_type = ADVISOR_NAME,
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = 1,
		.bgw_library_name = "clocksweep_batch",
		.bgw_function_name = "csb_advisor_main",
	};

	RegisterBackgroundWorker(&worker);
}

void
csb_request_advisor_shared(void)
{
	RequestAddinShmemSpace(sizeof(AdvisorShared));
}

void
csb_create_advisor_shared(void)
{
	bool		found;

	shared = ShmemInitStruct(ADVISOR_NAME, sizeof(AdvisorShared), &found);
	memset(shared, 0, sizeof(AdvisorShared));
	SpinLockInit(&shared->mutex);
}

/*
 * Copy the tally, or return false if no worker has ever added to it.
 */
bool
csb_read_tally(Tally *tally, bool *running)
{
	bool		started;

	*running = false;
	if (shared == NULL)
		return false;

	SpinLockAcquire(&shared->mutex);
	started = shared->started;
	*running = shared->latch != NULL;
	*tally = shared->tally;
	SpinLockRelease(&shared->mutex);

	return started;
}

void
csb_reset_tally(void)
{
	uint64		ticks;
	Latch	   *latch;

	if (shared == NULL)
		return;

	ticks = csb_servers_hand() + csb_our_hand();
	SpinLockAcquire(&shared->mutex);
	memset(&shared->tally, 0, sizeof(Tally));
	shared->resets++;
	shared->ticks = ticks;
	latch = shared->latch;
	SpinLockRelease(&shared->mutex);

	/* Should the worker have left meanwhile, a needless wake-up does no harm. */
	if (latch != NULL)
		SetLatch(latch);
}

/*
 * Add to the shared tally, unless it has been reset since the given count of
 * resets, which is updated.  Returns whether we did.
 */
static bool
publish(const Tally *tally, uint32 *resets)
{
	Tally	   *total = &shared->tally;
	bool		current;

	SpinLockAcquire(&shared->mutex);
	current = *resets == shared->resets;
	*resets = shared->resets;
	if (current)
	{
		total->misses += tally->misses;
		for (int i = 0; i < NUM_FACTORS; i++)
			total->avoidable[i] += tally->avoidable[i];
		total->early_misses += tally->early_misses;
		total->ticks_followed += tally->ticks_followed;
		total->ticks_missed += tally->ticks_missed;
		total->longest_sweep = Max(total->longest_sweep, tally->longest_sweep);
		shared->ticks += tally->ticks_followed + tally->ticks_missed;
	}
	SpinLockRelease(&shared->mutex);

	return current;
}

/*
 * Count from now on.  What went by since the last poll or reset was missed.
 */
static void
start_counting(void)
{
	uint64		ticks = csb_read_whole_pool();

	SpinLockAcquire(&shared->mutex);
	if (shared->started && ticks > shared->ticks)
		shared->tally.ticks_missed += ticks - shared->ticks;
	shared->ticks = ticks;
	shared->started = true;
	shared->latch = MyLatch;
	SpinLockRelease(&shared->mutex);
}

/*
 * Obey signals.  The worker holds no lock when it calls this.
 */
void
csb_advisor_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();

	/* Not zero, so that we are restarted unless the server is stopping */
	if (ShutdownRequestPending)
		proc_exit(1);

	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

static void
forget_latch(int code, Datum arg)
{
	SpinLockAcquire(&shared->mutex);
	shared->latch = NULL;
	SpinLockRelease(&shared->mutex);
}

void
csb_advisor_main(Datum arg)
{
	double		nap = SHORTEST_NAP_MS;
	uint32		resets = 0;
	Tally		tally = {0};

	/* Another library has cut the chain of hooks.  Zero means no restart. */
	if (shared == NULL)
		proc_exit(0);

	/* The default would exit at once, even with the hand's spinlock held. */
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGINT, SIG_IGN);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	MemoryContextSwitchTo(TopMemoryContext);

	before_shmem_exit(forget_latch, 0);
	start_counting();
	publish(&tally, &resets);

	for (;;)
	{
		double		activity;

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 (long) nap, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		csb_advisor_interrupts();

		memset(&tally, 0, sizeof(tally));
		activity = csb_poll_pool(&tally);

		/* Speed up at once, but slow down by steps: a pause may be short. */
		nap = nap / Max(activity, 0.7);
		nap = Max(Min(nap, activity > 0 ? BUSY_NAP_MS : IDLE_NAP_MS), SHORTEST_NAP_MS);

		/* What we have yet to see of the time before a reset must not count. */
		if (!publish(&tally, &resets))
		{
			start_counting();
			nap = SHORTEST_NAP_MS;
		}
	}
}
