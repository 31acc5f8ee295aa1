/*-------------------------------------------------------------------------
 *
 * rival_sweeps.c
 *	  Other people's designs, rebuilt on the sweep hook for comparison.
 *
 * For benchmarks only.  These follow descriptions on pgsql-hackers, and are
 * not their authors' code.  rival_sweeps.design chooses among:
 *
 * posted: Jim Mlodgenski's and Greg Burd's patch.  Every claim is 64 ticks,
 * and every allocation still adds to a counter beside the hand.
 *
 * posted_drop: the same, but the rest of a batch is thrown away at the end of
 * each transaction, as was suggested in reply to a review.
 *
 * partitioned: after Tomas Vondra's series.  Each quarter of the pool has its
 * own hand and counter, and sessions get a home in turn.  Nothing
 * balances the partitions; a process leaves home only if all there is pinned.
 *
 * All treat a buffer as the server does: under its header lock up to 18, and
 * by compare-and-swap from 19 on.  The hands are 64 bits wide, which spares
 * them the originals' wraparound protocol.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "headers.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

#define BATCH_SIZE		64
#define NUM_PARTITIONS	4

enum
{
	POSTED,
	POSTED_DROP,
	PARTITIONED,
};

static const struct config_enum_entry designs[] = {
	{"posted", POSTED, false},
	{"posted_drop", POSTED_DROP, false},
	{"partitioned", PARTITIONED, false},
	{NULL, 0, false}
};

typedef struct RivalLine
{
	pg_atomic_uint64 ticks;
	pg_atomic_uint32 allocations;
}			pg_attribute_aligned(PG_CACHE_LINE_SIZE) RivalLine;

typedef struct RivalShared
{
	RivalLine	hands[NUM_PARTITIONS];	/* the posted designs use the first */
	pg_atomic_uint32 next_home;

	/* For each process, the ticks it held when its last transaction ended */
	RivalLine	held[FLEXIBLE_ARRAY_MEMBER];
} RivalShared;

static int	design = POSTED;
static RivalShared *shared;

/* This process's batch, or its home */
static int	position;
static int	left;
static int	home;
static bool settled;

/*
 * The server's step.  Returns true for a victim, which is held as the hook
 * demands.  *tries counts pinned buffers down, and goes back to "all" upon
 * progress.
 */
static inline bool
visit(BufferDesc *buf, int *tries, int all)
{
#if PG_VERSION_NUM >= 190000
	for (;;)
	{
		BufferState state = buffer_state(buf);

		if (state_is_pinned(state))
		{
			(*tries)--;
			return false;
		}

		if (unlikely(state_is_locked(state)))
			buffer_wait_unlocked(buf);
		else if (state_usage(state) == 0)
		{
			if (buffer_try_take(buf, state))
				return true;
		}
		else if (buffer_try_set_usage(buf, state, state_usage(state) - 1))
		{
			*tries = all;
			return false;
		}
	}
#else
	BufferState state = buffer_lock(buf);
	int			usage = state_usage(state);

	if (state_is_pinned(state))
		(*tries)--;
	else if (usage == 0)
		return true;
	else
	{
		usage--;
		*tries = all;
	}
	buffer_unlock_as(buf, state, state_with_usage(state, usage));
	return false;
#endif
}

static BufferDesc *
find_in_batch(void)
{
	int			tries = NBuffers;

	pg_atomic_fetch_add_u32(&shared->hands[0].allocations, 1);
	while (tries > 0)
	{
		BufferDesc *buf;

		if (left == 0)
		{
			position = pg_atomic_fetch_add_u64(&shared->hands[0].ticks, BATCH_SIZE) % NBuffers;
			left = BATCH_SIZE;
		}
		buf = GetBufferDescriptor(position);
		left--;
		if (++position == NBuffers)
			position = 0;

		if (visit(buf, &tries, NBuffers))
			return buf;
	}
	return NULL;
}

static BufferDesc *
find_in_partition(void)
{
	/* Where this process saw each hand begin a pass, to save a division */
	static uint64 pass_start[NUM_PARTITIONS];
	int			size = NBuffers / NUM_PARTITIONS;

	pg_atomic_fetch_add_u32(&shared->hands[home].allocations, 1);
	for (int i = 0; i < NUM_PARTITIONS; i++)
	{
		int			part = (home + i) % NUM_PARTITIONS;
		int			tries = size;

		while (tries > 0)
		{
			uint64		tick = pg_atomic_fetch_add_u64(&shared->hands[part].ticks, 1);
			BufferDesc *buf;

			if (unlikely(tick - pass_start[part] >= size))
				pass_start[part] = tick - tick % size;
			buf = GetBufferDescriptor(part * size + (tick - pass_start[part]));

			if (visit(buf, &tries, size))
				return buf;
		}
	}
	return NULL;
}

/*
 * The background writer knows of one hand only, so with partitions it gets the
 * right speed but a position that means nothing.
 */
static int
report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	uint64		ticks = 0;

	for (int i = 0; i < NUM_PARTITIONS; i++)
	{
		ticks += pg_atomic_read_u64(&shared->hands[i].ticks);
		if (num_buf_alloc)
			*num_buf_alloc += pg_atomic_exchange_u32(&shared->hands[i].allocations, 0);
	}
	if (complete_passes)
		*complete_passes = ticks / NBuffers;
	return ticks % NBuffers;
}

static void
end_of_transaction(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT)
		return;
	if (design == POSTED_DROP)
		left = 0;

	/* At login, so that sessions opened together are spread evenly */
	if (!settled)
		home = pg_atomic_fetch_add_u32(&shared->next_home, 1) % NUM_PARTITIONS;
	settled = true;

	pg_atomic_write_u64(&shared->held[MyProcNumber].ticks, left);
}

/* Ticks that processes held at their last commit, exited ones included. */
PG_FUNCTION_INFO_V1(rival_ticks_waiting);
Datum
rival_ticks_waiting(PG_FUNCTION_ARGS)
{
	int64		sum = 0;

	for (int i = 0; i < MaxBackends; i++)
		sum += pg_atomic_read_u64(&shared->held[i].ticks);
	PG_RETURN_INT64(sum);
}

static Size
rival_size(void)
{
	return offsetof(RivalShared, held) + MaxBackends * sizeof(RivalLine);
}

static void
request_memory(void)
{
	RequestAddinShmemSpace(rival_size());
}

static void
create_memory(void)
{
	bool		found;

	shared = ShmemInitStruct("rival_sweeps", rival_size(), &found);
	pg_atomic_init_u32(&shared->next_home, 0);
	for (int i = 0; i < NUM_PARTITIONS; i++)
	{
		pg_atomic_init_u64(&shared->hands[i].ticks, 0);
		pg_atomic_init_u32(&shared->hands[i].allocations, 0);
	}
	for (int i = 0; i < MaxBackends; i++)
		pg_atomic_init_u64(&shared->held[i].ticks, 0);
}

void
_PG_init(void)
{
	static const bool enabled = true;
	static BufferSweepRoutine routine = {
		.name = "rival_sweeps",
		.enabled = &enabled,
		.report_progress = report_progress,
	};
	const char *refusal = StrategyRegisterSweep(BUFFER_SWEEP_API_VERSION, &routine);

	/* Going on would measure some other sweep under our name. */
	if (refusal != NULL)
		elog(ERROR, "could not register rival_sweeps: %s", refusal);
	if (shmem_request_hook != NULL || shmem_startup_hook != NULL)
		elog(ERROR, "rival_sweeps must be the first preloaded library");

	DefineCustomEnumVariable("rival_sweeps.design", "Selects the sweep.", NULL,
							 &design, POSTED, designs, PGC_POSTMASTER, 0,
							 NULL, NULL, NULL);
	routine.find_victim = design == PARTITIONED ? find_in_partition : find_in_batch;

	shmem_request_hook = request_memory;
	shmem_startup_hook = create_memory;
	RegisterXactCallback(end_of_transaction, NULL);
}
