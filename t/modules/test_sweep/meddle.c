/*-------------------------------------------------------------------------
 *
 * meddle.c
 *	  Decide when the advisor's worker runs, see what it is told of scans,
 *	  and spoil probation's memory.
 *
 * For tests only.  A load that waits for the worker after every few pages
 * gives the same figures on a busy machine as on an idle one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <signal.h>

#include "access/tableam.h"
#include "advisor/scan_queue.h"
#include "advisor/shared_state.h"
#include "common/pg_prng.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "test_sweep.h"
#include "utils/wait_event.h"

#define WAIT_CLASS_MASK 0xFF000000

static volatile PGPROC *
find_worker(int pid)
{
	PGPROC	   *worker = BackendPidGetProc(pid);

	if (worker == NULL)
		elog(ERROR, "process %d is not running", pid);
	return worker;
}

static bool
is_napping(volatile PGPROC *worker)
{
	return (worker->wait_event_info & WAIT_CLASS_MASK) == PG_WAIT_EXTENSION;
}

static void
wait_a_moment(void)
{
	CHECK_FOR_INTERRUPTS();
	pg_usleep(20);
}

/* Wake the worker, and wait until it has seen the pool as it is now. */
PG_FUNCTION_INFO_V1(await_round);
Datum
await_round(PG_FUNCTION_ARGS)
{
	volatile PGPROC *worker = find_worker(PG_GETARG_INT32(0));

	/* It resets its latch after one nap, and makes a round before the next. */
	SetLatch((Latch *) &worker->procLatch);
	while (worker->procLatch.is_set)
		wait_a_moment();
	pg_read_barrier();
	while (!is_napping(worker))
		wait_a_moment();

	PG_RETURN_VOID();
}

/* The same, until it has also read the server's statistics as they are now. */
PG_FUNCTION_INFO_V1(await_statistics);
Datum
await_statistics(PG_FUNCTION_ARGS)
{
	volatile AdvisorShared *shared = find_struct(ADVISOR_NAME, sizeof(AdvisorShared));
	uint64		readings;

	/* A reading that was under way is over after this. */
	await_round(fcinfo);
	readings = shared->statistics_readings;

	while (shared->statistics_readings == readings &&
		   shared->latch != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		pg_usleep(1000);
		await_round(fcinfo);
	}
	PG_RETURN_VOID();
}

static void
send_signal(int pid, int signal)
{
	if (kill(pid, signal) != 0)
		elog(ERROR, "could not signal process %d: %m", pid);
}

static bool
is_stopped(int pid)
{
	FILE	   *file = fopen(psprintf("/proc/%d/stat", pid), "r");
	char		state;

	if (file == NULL || fscanf(file, "%*d %*s %c", &state) != 1)
		elog(ERROR, "could not read the state of process %d", pid);
	fclose(file);
	return state == 'T';
}

/*
 * Stop the worker during a nap.  Anywhere else it might hold a lock, so if the
 * signal catches it awake, let it go on and try again.
 */
PG_FUNCTION_INFO_V1(pause_worker);
Datum
pause_worker(PG_FUNCTION_ARGS)
{
	int			pid = PG_GETARG_INT32(0);
	volatile PGPROC *worker = find_worker(pid);

	for (;;)
	{
		send_signal(pid, SIGSTOP);
		while (!is_stopped(pid))
			wait_a_moment();
		if (is_napping(worker))
			PG_RETURN_VOID();
		send_signal(pid, SIGCONT);
		wait_a_moment();
	}
}

PG_FUNCTION_INFO_V1(resume_worker);
Datum
resume_worker(PG_FUNCTION_ARGS)
{
	send_signal(PG_GETARG_INT32(0), SIGCONT);
	PG_RETURN_VOID();
}

/*
 * Fill probation's memory, whose size pg_shmem_allocations gives, with one
 * byte.  A negative value is a seed for random bytes.
 */
PG_FUNCTION_INFO_V1(scribble);
Datum
scribble(PG_FUNCTION_ARGS)
{
	int64		size = PG_GETARG_INT64(0);
	int			value = PG_GETARG_INT32(1);
	uint8	   *memory = find_struct("clocksweep_batch probation memory", size);
	pg_prng_state prng;

	pg_prng_seed(&prng, value);
	for (int64 i = 0; i < size; i++)
		memory[i] = value >= 0 ? value : pg_prng_uint32(&prng);
	PG_RETURN_VOID();
}

/* Return how many scans of a file the advisor's queue has. */
PG_FUNCTION_INFO_V1(queued_scans);
Datum
queued_scans(PG_FUNCTION_ARGS)
{
	ScanQueue  *queue = find_struct(SCAN_QUEUE_NAME, sizeof(ScanQueue));
	int			scans = 0;

	for (int i = 0; i < SCAN_QUEUE_SIZE; i++)
	{
		if (relation_of(queue->entries[i].scan.tag).filenode == PG_GETARG_OID(0))
			scans += queue->entries[i].scan.scans;
	}
	PG_RETURN_INT32(scans);
}

/* A table access method that is not the heap's, though it works alike */
PG_FUNCTION_INFO_V1(other_table_method);
Datum
other_table_method(PG_FUNCTION_ARGS)
{
	static TableAmRoutine routine;

	routine = *GetHeapamTableAmRoutine();
	PG_RETURN_POINTER(&routine);
}

/* Tell the advisor alone that the last scan was made so many more times. */
PG_FUNCTION_INFO_V1(repeat_last_scan);
Datum
repeat_last_scan(PG_FUNCTION_ARGS)
{
	ScanQueue  *queue = find_struct(SCAN_QUEUE_NAME, sizeof(ScanQueue));

	for (int i = 0; i < PG_GETARG_INT32(0); i++)
	{
		uint64		position = pg_atomic_read_u64(&queue->end);
		QueuedScan *entry = &queue->entries[position % SCAN_QUEUE_SIZE];

		entry->scan = queue->entries[(position - 1) % SCAN_QUEUE_SIZE].scan;
		pg_atomic_exchange_u64(&entry->stamp, position + 1);
		pg_atomic_fetch_add_u64(&queue->end, 1);
	}
	PG_RETURN_VOID();
}
