/*-------------------------------------------------------------------------
 *
 * bench_probe.c
 *	  Time the search for a victim, whichever sweep the server uses.
 *
 * For benchmarks only.  It calls nothing that a stock server lacks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "common/pg_prng.h"
#include "executor/instrument.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "utils/timestamp.h"

PG_MODULE_MAGIC;

/* Enough to make the cost of reading the clock negligible */
#define SEARCHES_PER_CLOCK_READ 256

/*
 * Find a victim and, instead of evicting it, give it a usage count.  It will
 * be chosen again at the sweep's visit number usage + 1.
 */
static inline void
search(uint32 usage)
{
	uint32		state;
	bool		from_ring;
	BufferDesc *buf = StrategyGetBuffer(NULL, &state, &from_ring);

	UnlockBufHdr(buf, (state & ~BUF_USAGECOUNT_MASK) + usage * BUF_USAGECOUNT_ONE);
}

/* Returns the number of searches made, which is no less than "least". */
static int64
search_until(TimestampTz end, int least, uint32 usage)
{
	int64		count = 0;

	do
	{
		for (int i = 0; i < SEARCHES_PER_CLOCK_READ; i++)
			search(usage);
		count += SEARCHES_PER_CLOCK_READ;
		CHECK_FOR_INTERRUPTS();
	} while (GetCurrentTimestamp() < end || count < least);

	return count;
}

static uint32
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
	uint32		lowest = checked_usage(PG_GETARG_INT32(0));
	uint32		highest = checked_usage(PG_GETARG_INT32(1));
	pg_prng_state prng;

	pg_prng_seed(&prng, PG_GETARG_INT32(2));
	while (have_free_buffer())
		search(0);

	for (int id = 0; id < NBuffers; id++)
	{
		BufferDesc *buf = GetBufferDescriptor(id);
		uint32		bits = pg_prng_uint64_range(&prng, lowest, highest) * BUF_USAGECOUNT_ONE;

		UnlockBufHdr(buf, (LockBufHdr(buf) & ~BUF_USAGECOUNT_MASK) | bits);
	}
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
	uint32		usage = checked_usage(PG_GETARG_INT32(0));
	TimestampTz start = PG_GETARG_TIMESTAMPTZ(1);
	TimestampTz end = start + (int64) (PG_GETARG_FLOAT8(2) * USECS_PER_SEC);
	int64		untimed = search_until(start, PG_GETARG_INT32(3), usage);
	TimestampTz began = GetCurrentTimestamp();
	int64		timed = search_until(end, 0, usage);
	int64		elapsed = Max(GetCurrentTimestamp() - began, 1);
	Datum		values[2];
	bool		nulls[2] = {0};
	TupleDesc	tupdesc;

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	values[0] = Float8GetDatum((double) timed * USECS_PER_SEC / elapsed);
	values[1] = Int64GetDatum(untimed + timed);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(tupdesc, values, nulls)));
}

/* Milliseconds that one search takes. */
PG_FUNCTION_INFO_V1(bench_search_once);
Datum
bench_search_once(PG_FUNCTION_ARGS)
{
	instr_time	start;
	instr_time	duration;

	INSTR_TIME_SET_CURRENT(start);
	search(0);
	INSTR_TIME_SET_CURRENT(duration);
	INSTR_TIME_SUBTRACT(duration, start);

	PG_RETURN_FLOAT8(INSTR_TIME_GET_MILLISEC(duration));
}

/* Ticks given out so far, by what the background writer is told. */
PG_FUNCTION_INFO_V1(bench_hand);
Datum
bench_hand(PG_FUNCTION_ARGS)
{
	uint32		passes;
	int64		position = StrategySyncStart(&passes, NULL);

	PG_RETURN_INT64(position + (int64) passes * NBuffers);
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
