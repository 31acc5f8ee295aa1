/*-------------------------------------------------------------------------
 *
 * scans.c
 *	  Finding out from the executor which tables a query has scanned.
 *
 * A scan through a ring leaves next to no trace in the pool, so probation and
 * the advisor must be told of it.  We tell them of sequential scans of heaps
 * that ran to their end.  One that a LIMIT cut short may have read a single
 * page of a huge table, and must not make probation keep all of that.
 *
 * We do nothing for each row.  Instead we examine a scan's descriptor whenever
 * it is about to be lost: at the end of the query, and before each rescan.  The
 * executor has no hook for rescans, but it begins each by running the callbacks
 * of the node's expression context, and we add one to those.
 *
 * A query that fails does not reach ExecutorFinish, so its last scans go
 * unreported.  All that we allocate is in the query's memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "advisor/advisor.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "scans.h"
#include "sweep/sweep.h"

typedef struct WatchedScan
{
	ScanState  *node;
	bool		rescanned;		/* has its descriptor been used before? */
	bool		reported;		/* does the advisor know of its ring? */
	MemoryContextCallback after_reset;
} WatchedScan;

static void before_rescan(Datum arg);

/*
 * Has this process run out of pages to scan, since the last rescan?
 */
static bool
reached_end(const WatchedScan *watched, HeapScanDesc scan)
{
	if (scan->rs_inited)
		return false;

	/*
	 * rs_inited is also false if the scan has yet to start.  A serial scan
	 * makes its descriptor as it first starts.  Otherwise we go by the
	 * position of the last row, which only a rescan clears.  (Before 18, that
	 * overlooks a scan which found no visible row.)
	 */
	if (scan->rs_base.rs_parallel == NULL && !watched->rescanned)
		return true;
	return ItemPointerGetBlockNumberNoCheck(&scan->rs_ctup.t_self) !=
		InvalidBlockNumber;
}

/*
 * Return how many pages a scan that is under way has been through.  For a
 * parallel one that includes the other processes' pages, so it is an upper bound.
 */
static uint32
pages_so_far(HeapScanDesc scan)
{
	if (scan->rs_base.rs_parallel != NULL)
		return scan->rs_parallelworkerdata->phsw_nallocated;
	return ((uint64) scan->rs_cblock + scan->rs_nblocks - scan->rs_startblock) %
		scan->rs_nblocks;
}

/*
 * Report a node's latest scan, if it ran to its end.  We ignore a cursor whose
 * last move was backwards, since its scan may only have run off the start.  (One
 * that turned round after running off the start of a partition passes for a scan
 * of it.)
 */
static void
report_scan(WatchedScan *watched, ScanDirection direction)
{
	HeapScanDesc scan = (HeapScanDesc) watched->node->ss_currentScanDesc;
	TableScan	report = {0};

	if (scan == NULL || !matters_to_models(scan->rs_nblocks))
		return;

	if (!SERVER_COUNTS_RINGS && csb_have_advisor && scan->rs_inited &&
		scan->rs_strategy != NULL && pages_so_far(scan) > 0)
		csb_count_cut_short(pages_so_far(scan));

	if (!ScanDirectionIsForward(direction) || !reached_end(watched, scan))
		return;

	report.tag = main_fork_tag(scan->rs_base.rs_rd);
	report.blocks = scan->rs_nblocks;

	/*
	 * The processes of a parallel scan draw numbers from one counter, until
	 * each gets one that is past the last block.  Exactly one of them gets
	 * the first such number, and that one counts the scan.  Do not follow
	 * rs_parallel: the leader may have unmapped that memory already.
	 */
	report.scans = scan->rs_base.rs_parallel == NULL ||
		scan->rs_parallelworkerdata->phsw_nallocated == scan->rs_nblocks;

	/* Each process has a ring of its own, which it keeps for its rescans. */
	report.rings = !watched->reported;
	watched->reported = true;

	if (scan->rs_strategy != NULL && csb_have_sweep)
		csb_note_ring_scan(report.tag);
	if (csb_have_advisor)
		csb_queue_scan(&report);
}

static void
await_rescan(void *arg)
{
	WatchedScan *watched = arg;

	RegisterExprContextCallback(watched->node->ps.ps_ExprContext,
								before_rescan, PointerGetDatum(watched));
}

static void
before_rescan(Datum arg)
{
	WatchedScan *watched = (WatchedScan *) DatumGetPointer(arg);
	ScanState  *node = watched->node;
	HeapScanDesc scan = (HeapScanDesc) node->ss_currentScanDesc;

	/* We are also called as the query is freed, when the descriptor is gone. */
	if (node->ps.state->es_finished)
		return;

	/* A small table may be rescanned for each row of a join, so let it be. */
	if (scan != NULL && !matters_to_models(scan->rs_nblocks))
		return;

	report_scan(watched, node->ps.state->es_direction);
	watched->rescanned = scan != NULL;

	/*
	 * A callback runs only once, and if we registered it again now, it would
	 * be run again at once.  The executor's next step is to reset the node's
	 * per-tuple memory, so register it then.
	 */
	watched->after_reset.func = await_rescan;
	watched->after_reset.arg = watched;
	MemoryContextRegisterResetCallback(node->ps.ps_ExprContext->ecxt_per_tuple_memory,
									   &watched->after_reset);
}

/*
 * Return the scan that an expression context belongs to, if we watch that.
 */
static WatchedScan *
find_watched_scan(const ExprContext *context)
{
	for (ExprContext_CB *cb = context->ecxt_callbacks; cb != NULL; cb = cb->next)
	{
		if (cb->function == before_rescan)
			return (WatchedScan *) DatumGetPointer(cb->arg);
	}
	return NULL;
}

static bool
watch_node(PlanState *plan, void *context)
{
	if (IsA(plan, SeqScanState))
	{
		ScanState  *node = (ScanState *) plan;
		Relation	table = node->ss_currentRelation;

		/* The walk can come to a subplan more than once. */
		if (table->rd_tableam == GetHeapamTableAmRoutine() &&
			!RelationUsesLocalBuffers(table) &&
			find_watched_scan(plan->ps_ExprContext) == NULL)
		{
			WatchedScan *watched;

			watched = MemoryContextAllocZero(plan->state->es_query_cxt,
											 sizeof(WatchedScan));
			watched->node = node;
			await_rescan(watched);
		}
	}
	return planstate_tree_walker(plan, watch_node, context);
}

/*
 * Begin to watch the scans of a plan that is about to run.
 */
void
csb_watch_scans(PlanState *plan)
{
	(void) watch_node(plan, NULL);
}

/*
 * Report the last scan of each node that we watch, as its query ends.
 */
void
csb_report_scans(EState *estate, ScanDirection direction)
{
	ListCell   *cell;

	foreach(cell, estate->es_exprcontexts)
	{
		WatchedScan *watched = find_watched_scan(lfirst(cell));

		if (watched != NULL)
			report_scan(watched, direction);
	}
}
