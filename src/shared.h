/*-------------------------------------------------------------------------
 *
 * shared.h
 *	  Shared memory: the hand, and a slot for each process.
 *
 * Locking rules:
 *
 * Sweeping takes no lock but those of buffer headers.  The hand is changed
 * only by atomic adds.  A slot is written only by its owner, the process with
 * that ProcNumber, with two exceptions: anyone may empty "waiting" by
 * compare-and-swap, and a reset writes "at_reset".  One owner's writes are
 * visible to the next because the PGPROC changes hands under a spinlock.
 *
 * reset_lock protects at_reset and stats_reset.  Sweepers look at neither.
 * They raise longest_sweep by compare-and-swap, and a reset stores zero.
 *
 * Memory ordering, for CPUs such as Arm's that reorder plain accesses:
 *
 * A TickRange describes itself and guards no other data, so handing it over
 * needs no ordering, only atomicity.  Reading a stale "abandoned", or another
 * process's stale "batching", only changes when a range is adopted.  Locking a
 * victim by compare-and-swap is a full barrier, as LockBufHdr() is.  The one
 * explicit pair of barriers is for monitoring: it orders "pid" against the
 * rest of the slot.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SHARED_H
#define CSB_SHARED_H

#include "datatype/timestamp.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "range.h"
#include "storage/lwlock.h"
#include "storage/proc.h"

#define SHARED_NAME "clocksweep_batch"

/* All but the last are columns of two views, in this order. */
typedef enum SweepCounter
{
	COUNT_ALLOCATIONS,
	COUNT_TICKS,
	COUNT_CLAIMS,
	COUNT_ADOPTIONS,
	COUNT_LONG_SWEEPS,
	COUNT_ALL_PINNED_SCANS,
	COUNT_BOUNDED_SWEEPS,
} SweepCounter;

#define NUM_COUNTERS (COUNT_BOUNDED_SWEEPS + 1)

/* Starts a struct member on a cache line of its own */
#define NEW_CACHE_LINE pg_attribute_aligned(PG_CACHE_LINE_SIZE)

/* Slots to look at for a range to adopt, modulo their number */
typedef struct OwedLooks
{
	uint32		first;
	uint32		count;
} OwedLooks;

typedef struct SweepSlot
{
	/* Written all the time.  The counters only grow, even across owners. */
	NEW_CACHE_LINE pg_atomic_uint64 waiting;	/* TickRange, or 0 */
	volatile bool abandoned;	/* else that range is held */
	pg_atomic_uint64 last_claim;	/* TickRange, empty before the first */
	pg_atomic_uint64 counters[NUM_COUNTERS];

	/* Written seldom */
	volatile int pid;			/* owner, or 0 */
	volatile int limit;			/* owner's batch size limit */
	BackendType backend_type;
	OwedLooks	owed;			/* left by the last owner */
	uint64		at_attach[NUM_COUNTERS];	/* counters when the owner came */
	uint64		at_reset[NUM_COUNTERS]; /* counters at the last reset */
} SweepSlot;

/* Where 64-bit atomics are emulated, each carries a lock. */
#ifndef PG_HAVE_ATOMIC_U64_SIMULATION
StaticAssertDecl(sizeof(SweepSlot) == 256, "a slot must take 256 bytes");
#endif

typedef struct SweepShared
{
	/*
	 * Read at every allocation, so kept apart from anything that changes
	 * often
	 */
	volatile bool enabled;
	volatile bool batching;		/* has any sweeper's limit ever been above 1? */
	pg_atomic_uint32 switches;	/* changes of "enabled"; odd when it is on */
	pg_atomic_uint64 longest_sweep;
	LWLock	   *reset_lock;

	/* Ticks ever claimed.  At 10^9 a second, it would wrap in 584 years. */
	NEW_CACHE_LINE pg_atomic_uint64 hand;

	/* Used only by the background writer, but must survive its restart */
	NEW_CACHE_LINE uint64 reported_allocations;
	TimestampTz stats_reset;

	SweepSlot	slots[FLEXIBLE_ARRAY_MEMBER];
} SweepShared;

/* A private copy of a slot */
typedef struct SlotSnapshot
{
	int			pid;			/* if 0, only the last three fields are valid */
	int			limit;
	BackendType backend_type;
	TickRange	last_claim;
	uint64		by_owner[NUM_COUNTERS]; /* since attach or reset */
	uint64		by_all[NUM_COUNTERS];	/* since reset */
	TickRange	held;
	TickRange	abandoned;
} SlotSnapshot;

typedef struct SweepSnapshot
{
	uint64		hand;
	TimestampTz stats_reset;
	SlotSnapshot slots[FLEXIBLE_ARRAY_MEMBER];
} SweepSnapshot;

/* NULL unless our sweep is registered */
extern SweepShared *csb_shared;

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

extern void csb_request_shared(void);
extern void csb_create_shared(void);
extern SweepSlot *csb_take_slot(int limit);
extern uint32 csb_take_allocations(uint32 most);
extern SweepSnapshot *csb_take_snapshot(void);
extern void csb_reset_counters(void);

#endif							/* CSB_SHARED_H */
