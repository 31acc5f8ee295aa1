/*-------------------------------------------------------------------------
 *
 * bench_model.c
 *	  A pool of buffers on plain values, under either rule of src/policy/.
 *
 * It has one process, no pins, no dirty pages and no bound on a search.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "policy/looks.h"
#include "varatt.h"

PG_MODULE_MAGIC;

#define RING_SIZE 32

/* A reference is a page times NUM_KINDS, plus one of these; see model.py. */
enum
{
	USE, RING_USE, END_OF_SCAN, DROP, NUM_KINDS
};

typedef struct Pool
{
	int			size;
	uint64		hand;
	uint8	   *usage;
	PageId	   *pages;			/* a block is the page's number in the load */
	Probation  *probation;		/* NULL under the server's rule */
} Pool;

static int
find_victim(Pool *pool)
{
	Probation  *probation = pool->probation;

	for (uint64 ticks = 1;; ticks++)
	{
		uint32		pass = pool->hand / pool->size;
		int			buffer = pool->hand++ % pool->size;
		uint8	   *usage = &pool->usage[buffer];
		bool		take = tick_action(false, *usage) == TICK_TAKE;

		if (probation == NULL)
		{
			if (take)
				return buffer;
			*usage = age_like_server(*usage);
		}
		else if (probation->due[buffer] == (uint8) pass)
		{
			PageNote	note = read_note(probation, buffer);
			PageId		page = pool->pages[buffer];

			if (take)
			{
				evict_on_probation(probation, note, page, ticks);
				admit_on_probation(probation, buffer, pass);
				return buffer;
			}
			*usage = age_on_probation(probation, buffer, note, page, *usage, pass);
		}
	}
}

/*
 * Run references through an empty pool, and return the misses after the warm-up.
 * The second array gives the table of each page.
 */
PG_FUNCTION_INFO_V1(bench_model);
Datum
bench_model(PG_FUNCTION_ARGS)
{
	bytea	   *load = PG_GETARG_BYTEA_P(0);
	bytea	   *layout = PG_GETARG_BYTEA_P(1);
	int			warm_up = PG_GETARG_INT32(2);
	int			size = PG_GETARG_INT32(3);
	uint32	   *references = (uint32 *) VARDATA(load);
	uint32	   *tables = (uint32 *) VARDATA(layout);
	int		   *homes = palloc0(VARSIZE(layout));	/* buffer + 1, or 0 */
	int		   *freelist = palloc(size * sizeof(int));
	int			num_free = 0;
	int			ring[RING_SIZE];
	int			ring_reads = 0;
	int64		misses = 0;
	Probation	probation;
	Pool		pool = {size, 0, palloc0(size), palloc0(size * sizeof(PageId)),
	PG_GETARG_BOOL(4) ? &probation : NULL};

	init_probation(&probation, palloc0(probation_memory_size(size)), size);
	for (int buffer = size - 1; buffer >= 0; buffer--)
		freelist[num_free++] = buffer;

	for (int i = 0; i < VARSIZE_ANY_EXHDR(load) / sizeof(uint32); i++)
	{
		int			kind = references[i] % NUM_KINDS;
		uint32		page = references[i] / NUM_KINDS;
		int			buffer = homes[page] - 1;
		int		   *slot = &ring[ring_reads % RING_SIZE];

		if (kind == END_OF_SCAN)
			note_ring_scan(&probation, tables[page]);
		else if (kind == DROP && buffer >= 0)
		{
			homes[page] = pool.usage[buffer] = 0;
			freelist[num_free++] = buffer;
		}
		else if (kind != DROP && buffer >= 0)
			pool.usage[buffer] += pool.usage[buffer] < (kind == USE ? MAX_USAGE : 1);
		else if (kind != DROP)
		{
			if (kind == RING_USE && ring_reads >= RING_SIZE && pool.usage[*slot] <= 1)
				buffer = *slot;
			else
				buffer = num_free > 0 ? freelist[--num_free] : find_victim(&pool);

			if (homes[pool.pages[buffer].block] == buffer + 1)
				homes[pool.pages[buffer].block] = 0;
			homes[page] = buffer + 1;
			pool.pages[buffer].fork = tables[page];
			pool.pages[buffer].block = page;
			pool.usage[buffer] = 1;
			*slot = buffer;
			ring_reads++;
			misses += i >= warm_up;
		}

		if (kind != RING_USE)
			ring_reads = 0;
	}
	PG_RETURN_INT64(misses);
}
