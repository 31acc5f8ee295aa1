/*-------------------------------------------------------------------------
 *
 * sweep_probe.c
 *	  Drive the clock sweep directly, on a patched or a stock server.
 *
 * For tests only.  Victims are chosen but not evicted.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "fmgr.h"
#include "nodes/bitmapset.h"
#include "shared.h"
#include "storage/buf_internals.h"
#include "utils/array.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

PG_MODULE_MAGIC;

/* Indexes of the buffers that probe_pin_all() has pinned */
static Bitmapset *pinned = NULL;

static Buffer
choose_victim(void)
{
	uint32		state;
	BufferDesc *buf;

#if PG_VERSION_NUM >= 160000
	bool		from_ring;

	buf = StrategyGetBuffer(NULL, &state, &from_ring);
#else
	buf = StrategyGetBuffer(NULL, &state);
#endif
	UnlockBufHdr(buf, state);
	CHECK_FOR_INTERRUPTS();

	return BufferDescriptorGetBuffer(buf);
}

/* Choose so many victims, and return their numbers in order. */
PG_FUNCTION_INFO_V1(probe_victims);
Datum
probe_victims(PG_FUNCTION_ARGS)
{
	int			count = PG_GETARG_INT32(0);
	Datum	   *victims = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		victims[i] = Int32GetDatum(choose_victim());

	PG_RETURN_ARRAYTYPE_P(construct_array(victims, count, INT4OID, sizeof(int32),
										  true, TYPALIGN_INT));
}

/* Choose so many victims, and return by how many bytes our memory grew. */
PG_FUNCTION_INFO_V1(probe_sweep);
Datum
probe_sweep(PG_FUNCTION_ARGS)
{
	int64		before = MemoryContextMemAllocated(TopMemoryContext, true);

	for (int64 i = 0; i < PG_GETARG_INT64(0); i++)
		choose_victim();

	PG_RETURN_INT64(MemoryContextMemAllocated(TopMemoryContext, true) - before);
}

/*
 * Empty the freelist, so that the sweep is used, and set every usage count.
 * A negative argument is a seed for random counts.
 */
PG_FUNCTION_INFO_V1(probe_set_usage);
Datum
probe_set_usage(PG_FUNCTION_ARGS)
{
	int			arg = PG_GETARG_INT32(0);
	pg_prng_state prng;

	while (have_free_buffer())
		choose_victim();

	pg_prng_seed(&prng, arg);
	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor(i);
		uint32		usage = arg >= 0 ? arg : pg_prng_uint64_range(&prng, 0, BM_MAX_USAGE_COUNT);
		uint32		state = LockBufHdr(buf) & ~BUF_USAGECOUNT_MASK;

		UnlockBufHdr(buf, state + usage * BUF_USAGECOUNT_ONE);
	}
	PG_RETURN_VOID();
}

static void
change_refcount(int buf_id, int change)
{
	BufferDesc *buf = GetBufferDescriptor(buf_id);

	UnlockBufHdr(buf, LockBufHdr(buf) + change * BUF_REFCOUNT_ONE);
}

/*
 * Pin all buffers but those listed, until this session calls
 * probe_unpin_all().  The pins are only reference counts, so that empty
 * buffers can have them too, and they outlast errors and transactions.
 */
PG_FUNCTION_INFO_V1(probe_pin_all);
Datum
probe_pin_all(PG_FUNCTION_ARGS)
{
	MemoryContext oldcontext;
	Datum	   *spare;
	int			nspare;

	if (pinned != NULL)
		elog(ERROR, "buffers are already pinned");
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(0), INT4OID, sizeof(int32), true,
					  TYPALIGN_INT, &spare, NULL, &nspare);

	oldcontext = MemoryContextSwitchTo(TopMemoryContext);
	pinned = bms_add_range(NULL, 0, NBuffers - 1);
	for (int i = 0; i < nspare; i++)
		pinned = bms_del_member(pinned, DatumGetInt32(spare[i]) - 1);
	MemoryContextSwitchTo(oldcontext);

	for (int i = -1; (i = bms_next_member(pinned, i)) >= 0;)
		change_refcount(i, 1);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(probe_unpin_all);
Datum
probe_unpin_all(PG_FUNCTION_ARGS)
{
	for (int i = -1; (i = bms_next_member(pinned, i)) >= 0;)
		change_refcount(i, -1);
	bms_free(pinned);
	pinned = NULL;
	PG_RETURN_VOID();
}

static int64
reported_hand(void)
{
	uint32		passes;
	int			buf_id = StrategySyncStart(&passes, NULL);

	return (int64) passes * NBuffers + buf_id;
}

/* The hand as the background writer sees it, in ticks. */
PG_FUNCTION_INFO_V1(probe_reported_hand);
Datum
probe_reported_hand(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(reported_hand());
}

/* Read that hand over and over, and return how often it went back. */
PG_FUNCTION_INFO_V1(probe_watch_hand);
Datum
probe_watch_hand(PG_FUNCTION_ARGS)
{
	TimestampTz end = GetCurrentTimestamp() + PG_GETARG_FLOAT8(0) * USECS_PER_SEC;
	int64		previous = reported_hand();
	int64		steps_back = 0;

	while (GetCurrentTimestamp() < end)
	{
		int64		hand = reported_hand();

		steps_back += hand < previous;
		previous = hand;
		CHECK_FOR_INTERRUPTS();
	}
	PG_RETURN_INT64(steps_back);
}

/* Move the extension's hand as if some process had walked so many ticks. */
PG_FUNCTION_INFO_V1(probe_advance_hand);
Datum
probe_advance_hand(PG_FUNCTION_ARGS)
{
	bool		found;
	SweepShared *shared = ShmemInitStruct(SHARED_NAME, csb_shared_size(), &found);

	if (!found)
		elog(ERROR, "clocksweep_batch is not registered");

	/* The last slot is an auxiliary process's that never sweeps. */
	pg_atomic_fetch_add_u64(&shared->hand, PG_GETARG_INT64(0));
	slot_count(&shared->slots[csb_num_slots() - 1], COUNT_TICKS, PG_GETARG_INT64(0));
	PG_RETURN_VOID();
}
