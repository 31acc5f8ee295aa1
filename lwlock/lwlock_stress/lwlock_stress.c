/*-------------------------------------------------------------------------
 *
 * lwlock_stress.c
 *	  Let many backends contend for one LWLock that guards a counter.
 *
 * For tests and benchmarks only, on PostgreSQL 18.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/barrier.h"
#include "storage/dsm_registry.h"
#include "storage/lwlock.h"
#include "utils/wait_event.h"

PG_MODULE_MAGIC;

/* In the order of lwlock_totals()'s columns */
typedef enum StressEvent
{
	INCREMENTS,
	OVERLAPS_SEEN,				/* the counter moved while we held the lock */
	EXCLUSIVE_SLEEPS,
	SHARED_SLEEPS,
	WAITS_UNTIL_FREE,
	UPDATES_SEEN,
	NUM_EVENTS
} StressEvent;

typedef struct StressShared
{
	LWLockPadded lock;
	volatile uint64 counter;	/* protected by nothing but the lock */
	pg_atomic_uint64 variable;	/* 1 after an update, until the release */
	pg_atomic_uint32 watchers;	/* backends waiting for it to leave 0 */
	Barrier		barrier;
	pg_atomic_uint32 starters;	/* see start_in_pairs() */
	pg_atomic_uint64 totals[NUM_EVENTS];
} StressShared;

static StressShared *shared;
static LWLock *lock;

/* Events not yet added to the totals */
static uint64 events[NUM_EVENTS];

static void
init_shared(void *ptr)
{
	StressShared *state = ptr;

	LWLockInitialize(&state->lock.lock, LWLockNewTrancheId());
	state->counter = 0;
	pg_atomic_init_u64(&state->variable, 0);
	pg_atomic_init_u32(&state->watchers, 0);
	BarrierInit(&state->barrier, 0);
	pg_atomic_init_u32(&state->starters, 0);
	for (int i = 0; i < NUM_EVENTS; i++)
		pg_atomic_init_u64(&state->totals[i], 0);
}

static void
attach(void)
{
	bool		found;

	if (shared != NULL)
		return;
	shared = GetNamedDSMSegment("lwlock_stress", sizeof(StressShared),
								init_shared, &found);
	lock = &shared->lock.lock;
}

static void
publish_events(void)
{
	for (int i = 0; i < NUM_EVENTS; i++)
	{
		if (events[i] != 0)
			pg_atomic_fetch_add_u64(&shared->totals[i], events[i]);
		events[i] = 0;
	}
}

static uint32
random_below(uint32 limit)
{
	return pg_prng_uint32(&pg_global_prng_state) % limit;
}

/* Compute for so many steps, or if that is negative, sleep to let others run. */
static void
pass_time(int work)
{
	if (work < 0)
		pg_usleep(1);
	for (volatile int i = 0; i < work; i++)
		;
}

/* From far shorter than a waiter's spin to far longer, to hit all its stages */
static int
random_work(void)
{
	return random_below(8) == 0 ? -1 : random_below(1 << random_below(16));
}

static void
acquire(LWLockMode mode)
{
	if (!LWLockAcquire(lock, mode))
		events[mode == LW_EXCLUSIVE ? EXCLUSIVE_SLEEPS : SHARED_SLEEPS]++;
}

/* Read the counter, and if we may, increment it, slowly. */
static void
use_counter(LWLockMode mode, int work)
{
	uint64		before = shared->counter;

	pass_time(work);
	events[OVERLAPS_SEEN] += shared->counter != before;
	if (mode == LW_EXCLUSIVE)
	{
		shared->counter = before + 1;
		events[INCREMENTS]++;
	}
}

/*
 * Update the variable, and keep the lock until all who waited for that have
 * gone on.  Otherwise our release would make up for a missed update.
 */
static void
update_variable(void)
{
	acquire(LW_EXCLUSIVE);
	use_counter(LW_EXCLUSIVE, random_work());
	LWLockUpdateVar(lock, &shared->variable, 1);
	while (pg_atomic_read_u32(&shared->watchers) > 0)
		pg_usleep(1);
	LWLockReleaseClearVar(lock, &shared->variable, 0);
}

static void
watch_variable(void)
{
	uint64		value;
	bool		is_free;

	pg_atomic_fetch_add_u32(&shared->watchers, 1);
	is_free = LWLockWaitForVar(lock, &shared->variable, 0, &value);
	pg_atomic_fetch_sub_u32(&shared->watchers, 1);
	if (is_free)
		return;
	if (value != 1)
		elog(ERROR, "variable was reported as changed to " UINT64_FORMAT, value);
	events[UPDATES_SEEN]++;

	/* This wait is for LWLockReleaseClearVar() to end. */
	LWLockWaitForVar(lock, &shared->variable, 1, &value);
}

/*
 * Backends leave a barrier many microseconds apart, and the races are
 * nanoseconds wide.  So every other one waits a little for the next.
 */
static void
start_in_pairs(void)
{
	uint32		mine = pg_atomic_add_fetch_u32(&shared->starters, 1);

	for (int i = 0; i < 5000 && mine % 2 == 1; i++)
	{
		if (pg_atomic_read_u32(&shared->starters) != mine)
			break;
		pg_spin_delay();
	}
}

static void
random_call(void)
{
	LWLockMode	mode = random_below(2) ? LW_EXCLUSIVE : LW_SHARED;

	switch (random_below(6))
	{
		case 0:
			update_variable();
			return;
		case 1:
			watch_variable();
			return;
		case 2:
			if (LWLockAcquireOrWait(lock, mode))
				break;
			events[WAITS_UNTIL_FREE]++;
			return;
		case 3:
			if (LWLockConditionalAcquire(lock, mode))
				break;
			return;
		default:
			acquire(mode);
	}
	use_counter(mode, random_work());
	LWLockRelease(lock);
}

/*
 * Take the lock so many times, with so many steps of work under it and as many
 * between.
 */
PG_FUNCTION_INFO_V1(lwlock_loop);
Datum
lwlock_loop(PG_FUNCTION_ARGS)
{
	int			count = PG_GETARG_INT32(0);
	int			shared_percent = PG_GETARG_INT32(1);
	int			work = PG_GETARG_INT32(2);

	attach();
	for (int i = 0; i < count; i++)
	{
		LWLockMode	mode = LW_EXCLUSIVE;

		if (shared_percent > 0 && random_below(100) < shared_percent)
			mode = LW_SHARED;
		acquire(mode);
		use_counter(mode, work);
		LWLockRelease(lock);
		pass_time(work);
		CHECK_FOR_INTERRUPTS();
	}
	publish_events();
	PG_RETURN_VOID();
}

/*
 * Wait for so many backends in all to call this, then use the lock in every
 * way there is.  Under steady load the next release makes up for a lost
 * wake-up, so each round is one call, and ends only when everyone is back.
 */
PG_FUNCTION_INFO_V1(lwlock_rounds);
Datum
lwlock_rounds(PG_FUNCTION_ARGS)
{
	int			backends = PG_GETARG_INT32(0);
	int			rounds = PG_GETARG_INT32(1);
	int			last_phase;

	attach();
	last_phase = BarrierAttach(&shared->barrier) + rounds;
	while (BarrierParticipants(&shared->barrier) < backends)
	{
		pg_usleep(1000);
		CHECK_FOR_INTERRUPTS();
	}

	while (BarrierPhase(&shared->barrier) < last_phase)
	{
		start_in_pairs();
		pass_time(random_below(1000));
		random_call();
		BarrierArriveAndWait(&shared->barrier, PG_WAIT_EXTENSION);
	}
	BarrierDetach(&shared->barrier);
	publish_events();
	PG_RETURN_VOID();
}

/* Return the counter and the totals, and zero them.  The lock must be idle. */
PG_FUNCTION_INFO_V1(lwlock_totals);
Datum
lwlock_totals(PG_FUNCTION_ARGS)
{
	Datum		values[1 + NUM_EVENTS];
	bool		nulls[1 + NUM_EVENTS] = {0};
	TupleDesc	tupdesc;

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	attach();
	values[0] = Int64GetDatum(shared->counter);
	shared->counter = 0;
	for (int i = 0; i < NUM_EVENTS; i++)
		values[1 + i] = Int64GetDatum(pg_atomic_exchange_u64(&shared->totals[i], 0));

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(tupdesc, values, nulls)));
}
