/*-------------------------------------------------------------------------
 *
 * slots.c
 *	  Creating the sweep's shared memory, and taking and leaving a slot.
 *
 * The locking rules are in slots.h.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "compat.h"
#include "storage/shmem.h"
#include "sweep/slots.h"
#include "utils/timestamp.h"

SweepShared *csb_shared = NULL;

void
csb_request_slots(void)
{
	RequestAddinShmemSpace(csb_shared_size());
	RequestNamedLWLockTranche(SWEEP_SHMEM_NAME, 1);
}

void
csb_create_slots(void)
{
	bool		found;

	/* The result is aligned to a cache line. */
	csb_shared = ShmemInitStruct(SWEEP_SHMEM_NAME, csb_shared_size(), &found);
	Assert(!found);

	memset(csb_shared, 0, csb_shared_size());
	pg_atomic_init_u32(&csb_shared->probation, 0);
	pg_atomic_init_u64(&csb_shared->longest_search, 0);
	pg_atomic_init_u64(&csb_shared->stalls, 0);
	pg_atomic_init_u64(&csb_shared->last_stall, 0);
	csb_shared->reset_lock = &GetNamedLWLockTranche(SWEEP_SHMEM_NAME)->lock;
	csb_shared->stats_reset = GetCurrentTimestamp();

	for (int i = 0; i < csb_num_slots(); i++)
	{
		SweepSlot  *slot = &csb_shared->slots[i];

		for (int c = 0; c < NUM_COUNTERS; c++)
			pg_atomic_init_u64(&slot->counters[c], 0);
		pg_atomic_init_u64(&slot->last_claim, 0);
		pg_atomic_init_u64(&slot->waiting, 0);
	}
}

/*
 * Become the owner of this process's slot.  Whatever the last owner abandoned
 * is left in place.
 */
SweepSlot *
csb_take_slot(int limit)
{
	SweepSlot  *slot;

	Assert(MyProcNumber >= 0 && MyProcNumber < csb_num_slots());
	slot = &csb_shared->slots[MyProcNumber];
	Assert(slot->pid == 0);

	/* Whoever sees our details must also see that the last owner has left. */
	pg_write_barrier();

	slot->limit = limit;
	slot->backend_type = MyBackendType;
	pg_atomic_write_u64(&slot->last_claim, 0);
	for (int c = 0; c < NUM_COUNTERS; c++)
		slot->at_attach[c] = pg_atomic_read_u64(&slot->counters[c]);

	/* Whoever sees our pid must also see our details. */
	pg_write_barrier();
	slot->pid = MyProcPid;

	return slot;
}

void
csb_leave_slot(SweepSlot *slot)
{
	slot->pid = 0;
}
