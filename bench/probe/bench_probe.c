/*-------------------------------------------------------------------------
 *
 * bench_probe.c
 *	  Drive and time the search for a victim, whichever sweep the server uses.
 *
 * For benchmarks only.  It calls nothing that a stock server lacks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "executor/instrument.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pool.h"
#include "utils/timestamp.h"

PG_MODULE_MAGIC;

/* Enough to make the cost of reading the clock negligible */
#define SEARCHES_PER_CLOCK_READ 256

/* Returns the number of searches made, which is no less than "least". */
static int64
search_until(TimestampTz end, int least, int usage)
{
	int64		count = 0;

	do
	{
		choose_victim(usage);
		for (int i = 1; i < SEARCHES_PER_CLOCK_READ; i++)
			choose_another_victim(usage);
		count += SEARCHES_PER_CLOCK_READ;
		CHECK_FOR_INTERRUPTS();
	} while (GetCurrentTimestamp() < end || count < least);

	return count;
}

static Datum
make_row(FunctionCallInfo fcinfo, const Datum *values)
{
	TupleDesc	tupdesc;

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(heap_form_tuple(tupdesc, values,
											 palloc0_array(bool, tupdesc->natts)));
}

/* Use up the freelist, set all usage counts, and say how the empty buffers look. */
static void
set_all(int usage, bool dirty)
{
	set_all_usage(usage, usage, 0);
	for (int id = 0; id < NBuffers; id++)
		set_dirty_if_empty(GetBufferDescriptor(id), dirty);
}

static int
checked_usage(int usage)
{
	if (usage < 0 || usage > BM_MAX_USAGE_COUNT)
		elog(ERROR, "usage count %d is out of range", usage);
	return usage;
}

/*
 * Use up the freelist, and draw every usage count from the given range.  A
 * regular pattern would flatter the CPU's branch predictor.
 */
PG_FUNCTION_INFO_V1(bench_set_usage);
Datum
bench_set_usage(PG_FUNCTION_ARGS)
{
	set_all_usage(checked_usage(PG_GETARG_INT32(0)), checked_usage(PG_GETARG_INT32(1)),
				  PG_GETARG_INT32(2));
	PG_RETURN_VOID();
}

/*
 * Warm up until the start time, which concurrent callers share, and then
 * search for so many seconds.  Returns the rate, and the number of searches
 * including the warm-up.
 */
PG_FUNCTION_INFO_V1(bench_search);
Datum
bench_search(PG_FUNCTION_ARGS)
{
	int			usage = checked_usage(PG_GETARG_INT32(0));
	TimestampTz start = PG_GETARG_TIMESTAMPTZ(1);
	TimestampTz end = start + (int64) (PG_GETARG_FLOAT8(2) * USECS_PER_SEC);
	int64		untimed = search_until(start, PG_GETARG_INT32(3), usage);
	TimestampTz began = GetCurrentTimestamp();
	int64		timed = search_until(end, 0, usage);
	int64		elapsed = Max(GetCurrentTimestamp() - began, 1);
	Datum		values[2];

	values[0] = Float8GetDatum((double) timed * USECS_PER_SEC / elapsed);
	values[1] = Int64GetDatum(untimed + timed);
	return make_row(fcinfo, values);
}

/* Milliseconds for a single search */
PG_FUNCTION_INFO_V1(bench_one_search);
Datum
bench_one_search(PG_FUNCTION_ARGS)
{
	instr_time	start;
	instr_time	duration;

	INSTR_TIME_SET_CURRENT(start);
	choose_victim(0);
	INSTR_TIME_SET_CURRENT(duration);
	INSTR_TIME_SUBTRACT(duration, start);

	PG_RETURN_FLOAT8(INSTR_TIME_GET_MILLISEC(duration));
}

/*
 * Milliseconds for the longest search there is: every count is at its highest,
 * and the empty buffers pass for dirty, so that a bounded search is tempted by
 * none before its end.  Nothing else may use or write buffers meanwhile.
 */
PG_FUNCTION_INFO_V1(bench_worst_search);
Datum
bench_worst_search(PG_FUNCTION_ARGS)
{
	Datum		milliseconds;

	set_all(BM_MAX_USAGE_COUNT, true);
	milliseconds = bench_one_search(fcinfo);
	set_all(0, false);

	return milliseconds;
}

/* Leave the hand at the first buffer, and every usage count at its highest. */
PG_FUNCTION_INFO_V1(bench_hot_spell);
Datum
bench_hot_spell(PG_FUNCTION_ARGS)
{
	set_all(0, false);
	while (choose_victim(0) != NBuffers)
		CHECK_FOR_INTERRUPTS();
	set_all(BM_MAX_USAGE_COUNT, false);
	PG_RETURN_VOID();
}

/* Count the empty buffers whose usage count is above zero.  No query can raise those. */
PG_FUNCTION_INFO_V1(bench_count_unswept);
Datum
bench_count_unswept(PG_FUNCTION_ARGS)
{
	int			count = 0;

	for (int id = 0; id < NBuffers; id++)
	{
		BufferState state = buffer_state(GetBufferDescriptor(id));

		count += !state_has_page(state) && state_usage(state) > 0;
	}
	PG_RETURN_INT32(count);
}

PG_FUNCTION_INFO_V1(bench_hand);
Datum
bench_hand(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(reported_hand());
}

/*
 * Use one page, and return whether it was in the pool.  A query would also
 * use index pages, whose certain hits would dilute any change in hit rate.
 */
PG_FUNCTION_INFO_V1(bench_touch);
Datum
bench_touch(PG_FUNCTION_ARGS)
{
	Relation	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);
	int64		reads = pgBufferUsage.shared_blks_read;
	Buffer		buffer = ReadBuffer(rel, PG_GETARG_INT32(1));

	if (PG_GETARG_BOOL(2))
	{
		LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
		MarkBufferDirty(buffer);
		LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	}
	ReleaseBuffer(buffer);
	relation_close(rel, AccessShareLock);

	PG_RETURN_BOOL(pgBufferUsage.shared_blks_read == reads);
}

/*
 * Use the pages whose numbers a bytea holds as native integers.  Returns the
 * misses, the dirty pages that we had to write, and the farthest that the hand
 * moved for one page.
 *
 * Unless real reads are asked for, a miss finds its buffer as a read does, but
 * then zeroes it, so the table can be of any size without filling the disk or
 * the kernel's cache.  The server's statistics do not count that as a read.
 */
PG_FUNCTION_INFO_V1(bench_replay);
Datum
bench_replay(PG_FUNCTION_ARGS)
{
	Relation	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);
	bytea	   *list = PG_GETARG_BYTEA_P(1);
	BlockNumber *pages = (BlockNumber *) VARDATA(list);
	int			count = (VARSIZE(list) - VARHDRSZ) / sizeof(BlockNumber);
	int			dirty_every = PG_GETARG_INT32(2);
	ReadBufferMode mode = PG_GETARG_BOOL(3) ? RBM_NORMAL : RBM_ZERO_AND_LOCK;
	BufferUsage before = pgBufferUsage;
	int64		longest = 0;
	Datum		values[3];

	for (int i = 0; i < count; i++)
	{
		int64		start = reported_hand();
		Buffer		buffer = ReadBufferExtended(rel, MAIN_FORKNUM, pages[i], mode, NULL);
		int64		ticks = reported_hand() - start;

		longest = Max(longest, ticks);
		if (mode == RBM_NORMAL)
			LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
		if (dirty_every > 0 && pages[i] % dirty_every == 0)
			MarkBufferDirty(buffer);
		UnlockReleaseBuffer(buffer);
		CHECK_FOR_INTERRUPTS();
	}

	values[0] = Int64GetDatum(count - (pgBufferUsage.shared_blks_hit - before.shared_blks_hit));
	values[1] = Int64GetDatum(pgBufferUsage.shared_blks_written - before.shared_blks_written);
	values[2] = Int64GetDatum(longest);
	relation_close(rel, AccessShareLock);

	return make_row(fcinfo, values);
}
