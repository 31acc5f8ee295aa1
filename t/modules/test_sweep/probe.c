/*-------------------------------------------------------------------------
 *
 * probe.c
 *	  Drive the clock sweep directly, on a patched or a stock server.
 *
 * For tests only.  Victims are chosen but not evicted.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/instrument.h"
#include "fmgr.h"
#include "storage/proc.h"
#include "test_sweep.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC;

/* Indexes of the buffers that probe_pin_all() has pinned */
static Bitmapset *pinned = NULL;

/*
 * Find one of the extension's structs in shared memory.
 *
 * From 19 on, the server looks a name up only for a child of the postmaster,
 * and otherwise insists on creating it.  So the postmaster, for audit.c, poses
 * as a child.  No other process is running then, so it cannot have to wait.
 */
void *
find_struct(const char *name, Size size)
{
	bool		really_child = IsUnderPostmaster;
	PGPROC	   *real_proc = MyProc;
	bool		found;
	void	   *result;

	if (!really_child)
	{
		IsUnderPostmaster = true;
		MyProc = &ProcGlobal->allProcs[0];
	}
	result = ShmemInitStruct(name, size, &found);
	IsUnderPostmaster = really_child;
	MyProc = real_proc;

	if (!found)
		elog(ERROR, "shared memory has no \"%s\"", name);
	return result;
}

SweepShared *
find_shared(void)
{
	return find_struct(SWEEP_SHMEM_NAME, csb_shared_size());
}

ClockShared *
find_clock(void)
{
	return find_struct(CLOCK_SHMEM_NAME, sizeof(ClockShared));
}

/* Choose so many victims, and return their numbers in order. */
PG_FUNCTION_INFO_V1(probe_victims);
Datum
probe_victims(PG_FUNCTION_ARGS)
{
	int			count = PG_GETARG_INT32(0);
	Datum	   *victims = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
	{
		victims[i] = Int32GetDatum(choose_victim(KEEP_USAGE));
		CHECK_FOR_INTERRUPTS();
	}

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
	{
		choose_victim(KEEP_USAGE);
		CHECK_FOR_INTERRUPTS();
	}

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

	if (arg >= 0)
		set_all_usage(arg, arg, 0);
	else
		set_all_usage(0, BM_MAX_USAGE_COUNT, arg);
	PG_RETURN_VOID();
}

/*
 * Pin all buffers but those listed, until this session calls
 * probe_unpin_all().  They are pins of the kind that add_pins() makes.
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
		add_pins(GetBufferDescriptor(i), 1);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(probe_unpin_all);
Datum
probe_unpin_all(PG_FUNCTION_ARGS)
{
	for (int i = -1; (i = bms_next_member(pinned, i)) >= 0;)
		add_pins(GetBufferDescriptor(i), -1);
	bms_free(pinned);
	pinned = NULL;
	PG_RETURN_VOID();
}

/* The hand as the background writer sees it, in ticks. */
PG_FUNCTION_INFO_V1(probe_reported_hand);
Datum
probe_reported_hand(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(reported_hand());
}

/* Read that hand during so many switches, and return how often it went back. */
PG_FUNCTION_INFO_V1(probe_watch_hand);
Datum
probe_watch_hand(PG_FUNCTION_ARGS)
{
	pg_atomic_uint32 *switches = &find_clock()->switches;
	uint32		last = pg_atomic_read_u32(switches) + PG_GETARG_INT32(0);
	int64		previous = reported_hand();
	int64		steps_back = 0;

	while (pg_atomic_read_u32(switches) <= last)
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
	SweepShared *shared = find_shared();

	/* The last slot is an auxiliary process's that never sweeps. */
	pg_atomic_fetch_add_u64(&find_clock()->hand, PG_GETARG_INT64(0));
	slot_count(&shared->slots[csb_num_slots() - 1], COUNT_TICKS, PG_GETARG_INT64(0));
	PG_RETURN_VOID();
}

/*
 * Add passes to the server's own hand: some that the process which began them
 * has yet to count, and some that are counted.  pg_shmem_allocations gives the
 * size of the server's struct.
 */
PG_FUNCTION_INFO_V1(add_servers_passes);
Datum
add_servers_passes(PG_FUNCTION_ARGS)
{
	uint32	   *words = find_struct("Buffer Strategy Status", PG_GETARG_INT64(0));

	/* The hand follows a spinlock, and the passes any ends of the freelist. */
	words[1] += PG_GETARG_INT32(1) * NBuffers;
	words[SERVER_HAS_FREELIST ? 4 : 2] += PG_GETARG_INT64(2);
	PG_RETURN_VOID();
}

/* Read the listed pages of a table, and return how many were in the pool. */
PG_FUNCTION_INFO_V1(probe_read);
Datum
probe_read(PG_FUNCTION_ARGS)
{
	Relation	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);
	ArrayType  *pages = PG_GETARG_ARRAYTYPE_P(1);
	int64		hits = pgBufferUsage.shared_blks_hit;

	for (int i = 0; i < ArrayGetNItems(ARR_NDIM(pages), ARR_DIMS(pages)); i++)
		ReleaseBuffer(ReadBuffer(rel, ((int32 *) ARR_DATA_PTR(pages))[i]));
	relation_close(rel, AccessShareLock);

	PG_RETURN_INT64(pgBufferUsage.shared_blks_hit - hits);
}

/*
 * Unlock a header, leaving it as a character of a picture of the pool says:
 * its usage count from '0' up, or from 'a' up if it is pinned.
 */
static void
unlock_as(BufferDesc *buf, char look)
{
	BufferState state = buffer_state(buf);
	bool		pin = look >= 'a';

	buffer_unlock_as(buf, state,
					 state_with_usage(state_with_pins(state, pin), look - (pin ? 'a' : '0')));
}

/*
 * Make the pool look like a picture, and return how it looked before.  No
 * buffer may have a real pin, for the reference counts are overwritten.
 */
PG_FUNCTION_INFO_V1(swap_headers);
Datum
swap_headers(PG_FUNCTION_ARGS)
{
	char	   *picture = text_to_cstring(PG_GETARG_TEXT_PP(0));

	if (strlen(picture) != NBuffers || strspn(picture, "012345abcdef") != NBuffers)
		elog(ERROR, "invalid picture of %d buffers", NBuffers);

	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor(i);
		BufferState old = buffer_lock(buf);

		unlock_as(buf, picture[i]);
		picture[i] = (state_is_pinned(old) ? 'a' : '0') + state_usage(old);
	}
	PG_RETURN_TEXT_P(cstring_to_text(picture));
}

/* Lock the header of a buffer, by its number, until unlock_header(). */
PG_FUNCTION_INFO_V1(lock_header);
Datum
lock_header(PG_FUNCTION_ARGS)
{
	buffer_lock(GetBufferDescriptor(PG_GETARG_INT32(0) - 1));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(unlock_header);
Datum
unlock_header(PG_FUNCTION_ARGS)
{
	unlock_as(GetBufferDescriptor(PG_GETARG_INT32(0) - 1), PG_GETARG_CHAR(1));
	PG_RETURN_VOID();
}

/* Unlock a header, and change nothing else. */
PG_FUNCTION_INFO_V1(release_header);
Datum
release_header(PG_FUNCTION_ARGS)
{
	BufferDesc *buf = GetBufferDescriptor(PG_GETARG_INT32(0) - 1);
	BufferState state = buffer_state(buf);

	buffer_unlock_as(buf, state, state);
	PG_RETURN_VOID();
}

/* Give a buffer so many more pins, and a usage count. */
PG_FUNCTION_INFO_V1(set_header);
Datum
set_header(PG_FUNCTION_ARGS)
{
	BufferDesc *buf = GetBufferDescriptor(PG_GETARG_INT32(0) - 1);

	add_pins(buf, PG_GETARG_INT32(1));
	set_usage(buf, PG_GETARG_INT32(2));
	PG_RETURN_VOID();
}

/* Drop one of those pins, even if the header is locked. */
PG_FUNCTION_INFO_V1(drop_pin);
Datum
drop_pin(PG_FUNCTION_ARGS)
{
#if PG_VERSION_NUM >= 190000
	buffer_drop_pin(GetBufferDescriptor(PG_GETARG_INT32(0) - 1));
#else
	elog(ERROR, "before PostgreSQL 19, pins do not change under the header lock");
#endif
	PG_RETURN_VOID();
}

/* Describe a header, without waiting for its lock. */
PG_FUNCTION_INFO_V1(describe_header);
Datum
describe_header(PG_FUNCTION_ARGS)
{
	BufferState state = buffer_state(GetBufferDescriptor(PG_GETARG_INT32(0) - 1));

	PG_RETURN_TEXT_P(cstring_to_text(psprintf("pins %d, usage %d%s",
											  state_pins(state), state_usage(state),
											  state_is_locked(state) ? ", locked" : "")));
}

/* Make so many empty buffers look dirty, or clean again. */
PG_FUNCTION_INFO_V1(mark_dirty);
Datum
mark_dirty(PG_FUNCTION_ARGS)
{
	for (int i = 0; i < PG_GETARG_INT32(1); i++)
		set_dirty_if_empty(GetBufferDescriptor(PG_GETARG_INT32(0) - 1 + i), PG_GETARG_BOOL(2));
	PG_RETURN_VOID();
}
