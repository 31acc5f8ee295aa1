/*-------------------------------------------------------------------------
 *
 * slots.h
 *	  The sweep's shared memory, which has a slot for each process.
 *
 * Locking rules:
 *
 * Sweeping takes no lock but those of buffer headers.  A slot is written only
 * by its owner, the process with that ProcNumber, with two exceptions: anyone
 * may empty "waiting" by compare-and-swap, and a reset writes "at_reset".  One
 * owner's writes are visible to the next, because the PGPROC changes hands
 * under a spinlock.
 *
 * Only the postmaster writes "probation".  Any sweeper may write "batching",
 * "empty_pass" and the two "woken" fields, which are hints.
 *
 * reset_lock protects at_reset and stats_reset.  Sweepers read neither.
 * They raise longest_search and stalls atomically, and a reset stores zero
 * there.
 *
 * Memory ordering, for CPUs such as Arm's that reorder plain accesses:
 *
 * A TickRange describes itself and guards no other data, so handing it over
 * needs no ordering, only atomicity.  Reading a stale "abandoned", or another
 * process's stale "batching", only changes when a range is adopted.  Taking a
 * victim by compare-and-swap is a full barrier, as LockBufHdr() is.
 *
 * The only explicit barriers are for monitoring, where a row must not mix two
 * owners.  A new owner writes its details after it has seen "pid" cleared, and
 * before it sets "pid".  A reader reads "pid" both before and after the
 * details, and discards them if the two differ.  Each side needs a barrier on
 * both sides of the details.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SLOTS_H
#define CSB_SLOTS_H

#include "clock.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "sweep/sweep.h"
#include "sweep/tick_range.h"

#define SWEEP_SHMEM_NAME "clocksweep_batch"

/* A run of slots to check for leftover ticks; it wraps around at the end. */
typedef struct SlotRun
{
	uint32		first;
	uint32		count;
} SlotRun;

typedef struct SweepSlot
{
	/* These are written all the time.  Counters only grow, across owners too. */
	NEW_CACHE_LINE pg_atomic_uint64 waiting;	/* a TickRange, or 0 */
	volatile bool abandoned;	/* if false, that range is held */
	pg_atomic_uint64 last_claim;	/* a TickRange, empty before the first */
	pg_atomic_uint64 counters[NUM_COUNTERS];

	/* These are written seldom. */
	volatile int pid;			/* the owner, or 0 */
	volatile int limit;			/* the owner's batch size limit */
	BackendType backend_type;
	SlotRun		to_check;		/* what the last owner had yet to check */
	uint64		at_attach[NUM_COUNTERS];	/* counters when the owner came */
	uint64		at_reset[NUM_COUNTERS]; /* counters at the last reset */
} SweepSlot;

/* Where 64-bit atomics are emulated, each carries a lock. */
#ifndef PG_HAVE_ATOMIC_U64_SIMULATION
StaticAssertDecl(sizeof(SweepSlot) == 256, "a slot must take 256 bytes");
#endif

typedef struct SweepShared
{
	/* These are read at every allocation, and seldom change. */
	volatile bool batching;		/* has any sweeper's limit ever been above 1? */
	pg_atomic_uint32 probation; /* a ProbationState */
	volatile uint32 empty_pass; /* see seeking_empty_buffers() */
	pg_atomic_uint64 longest_search;
	LWLock	   *reset_lock;

	/* Only the background writer uses this, but it must survive its restart. */
	NEW_CACHE_LINE uint64 reported_allocations;
	TimestampTz stats_reset;
	pg_atomic_uint64 stalls;
	pg_atomic_uint64 last_stall;	/* a TimestampTz */

	/* See csb_wake_writer().  The background writer gives us its latch. */
	Latch	   *volatile writer_latch;
	volatile uint32 woken_in_half_pass;
	volatile uint64 woken_at;	/* a TimestampTz */

	SweepSlot	slots[FLEXIBLE_ARRAY_MEMBER];
} SweepShared;

extern CSB_LOCAL SweepShared *csb_shared;

static inline int
csb_num_slots(void)
{
	return MaxBackends + NUM_AUXILIARY_PROCS;
}

static inline Size
csb_shared_size(void)
{
	return offsetof(SweepShared, slots) + csb_num_slots() * sizeof(SweepSlot);
}

/* Only the owner may count, so there is no need for an atomic add. */
static inline void
slot_count(SweepSlot *slot, SweepCounter counter, uint64 amount)
{
	pg_atomic_write_u64(&slot->counters[counter],
						pg_atomic_read_u64(&slot->counters[counter]) + amount);
}

extern SweepSlot *csb_take_slot(int limit);
extern void csb_leave_slot(SweepSlot *slot);

#endif							/* CSB_SLOTS_H */
