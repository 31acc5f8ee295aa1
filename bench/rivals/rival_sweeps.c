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
 * partitioned: after Tomas Vondra's series.  Each partition of the pool has its
 * own hand and counter, and sessions get a home in turn.  Nothing balances the
 * partitions; a process leaves home only if all there is pinned.  So
 * rival_sweeps.partitions must be the number of backends that sweep, or part of
 * the pool would lie unused.  That is the design's best case.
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

#define BATCH_SIZE 64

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
	pg_atomic_uint64 ticks pg_attribute_aligned(PG_CACHE_LINE_SIZE);
	pg_atomic_uint32 allocations;
} RivalLine;

typedef struct RivalShared
{
	pg_atomic_uint32 logins;
	RivalLine	lines[FLEXIBLE_ARRAY_MEMBER];
} RivalShared;

static int	design = POSTED;
static int	partitions = 1;
static RivalShared *shared;

/* Each has MaxBackends of the shared lines. */
static RivalLine *hands;		/* the posted designs use the first */
static RivalLine *held;			/* ticks held at a process's last commit */

/* This process's batch */
static int	position;
static int	left;

typedef struct Partition
{
	int			number;
	int			first;			/* buffer */
	int			size;
	uint64		pass_start;		/* a tick at "first", to save a division */
} Partition;

static Partition home;
static int	login = -1;			/* how many came before ours */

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

	pg_atomic_fetch_add_u32(&hands[0].allocations, 1);
	while (tries > 0)
	{
		BufferDesc *buf;

		if (left == 0)
		{
			position = pg_atomic_fetch_add_u64(&hands[0].ticks, BATCH_SIZE) % NBuffers;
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

static Partition
get_partition(int number)
{
	int			count = Min(partitions, Min(MaxBackends, NBuffers));
	Partition	part = {.number = number % count};

	part.first = (int64) NBuffers * part.number / count;
	part.size = (int64) NBuffers * (part.number + 1) / count - part.first;
	return part;
}

static pg_attribute_always_inline BufferDesc *
find_in_partition(Partition *part)
{
	int			tries = part->size;

	while (tries > 0)
	{
		uint64		tick = pg_atomic_fetch_add_u64(&hands[part->number].ticks, 1);
		BufferDesc *buf;

		if (unlikely(tick - part->pass_start >= part->size))
			part->pass_start = tick - tick % part->size;
		buf = GetBufferDescriptor(part->first + (tick - part->pass_start));

		if (visit(buf, &tries, part->size))
			return buf;
	}
	return NULL;
}

static pg_noinline BufferDesc *
find_anywhere(void)
{
	BufferDesc *buf = NULL;

	for (int i = 0; buf == NULL && i < partitions; i++)
	{
		Partition	part = get_partition(home.number + i);

		buf = find_in_partition(&part);
	}
	return buf;
}

/* A process has no home until its first transaction ends. */
static BufferDesc *
find_from_home(void)
{
	BufferDesc *buf;

	pg_atomic_fetch_add_u32(&hands[home.number].allocations, 1);
	buf = find_in_partition(&home);
	return likely(buf != NULL) ? buf : find_anywhere();
}

/*
 * The background writer knows of one hand only, so with partitions it gets the
 * right speed but a position that means nothing.
 */
static int
report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	uint64		ticks = 0;

	for (int i = 0; i < MaxBackends; i++)
	{
		ticks += pg_atomic_read_u64(&hands[i].ticks);
		if (num_buf_alloc)
			*num_buf_alloc += pg_atomic_exchange_u32(&hands[i].allocations, 0);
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
	if (login < 0)
		login = pg_atomic_fetch_add_u32(&shared->logins, 1);
	if (design == PARTITIONED)
		home = get_partition(login);

	pg_atomic_write_u64(&held[MyProcNumber].ticks, left);
}

/* Ticks that processes held at their last commit, exited ones included. */
PG_FUNCTION_INFO_V1(rival_ticks_waiting);
Datum
rival_ticks_waiting(PG_FUNCTION_ARGS)
{
	int64		sum = 0;

	for (int i = 0; i < MaxBackends; i++)
		sum += pg_atomic_read_u64(&held[i].ticks);
	PG_RETURN_INT64(sum);
}

static Size
rival_size(void)
{
	return offsetof(RivalShared, lines) + 2 * MaxBackends * sizeof(RivalLine);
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
	pg_atomic_init_u32(&shared->logins, 0);
	for (int i = 0; i < 2 * MaxBackends; i++)
	{
		pg_atomic_init_u64(&shared->lines[i].ticks, 0);
		pg_atomic_init_u32(&shared->lines[i].allocations, 0);
	}
	hands = shared->lines;
	held = shared->lines + MaxBackends;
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
	DefineCustomIntVariable("rival_sweeps.partitions", "Sets the number of partitions.", NULL,
							&partitions, 1, 1, INT_MAX, PGC_USERSET, 0,
							NULL, NULL, NULL);
	routine.find_victim = design == PARTITIONED ? find_from_home : find_in_batch;

	shmem_request_hook = request_memory;
	shmem_startup_hook = create_memory;
	RegisterXactCallback(end_of_transaction, NULL);
}
