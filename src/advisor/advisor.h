/*-------------------------------------------------------------------------
 *
 * advisor.h
 *	  What the rest of the library may know of the advisor.
 *
 * The advisor is a background worker (worker.c), which wakes up for one "round"
 * at a time (round.c).  A round finds the pages that have arrived in the pool
 * (watcher.c) and the hits on a sample of them (sample.c), and reports both as
 * events.  Backends report their scans (scan_queue.c, scan_events.c).  The
 * models replay all that on pools of other sizes and policies
 * (models.c).  What they count is added up with the server's own statistics
 * (totals.c, io_counts.c), and posted in shared memory (shared_state.c): as
 * a sum, by interval (history.c), and by relation (relations.c, breakdown.c).
 * trust.c says how far the results can be believed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ADVISOR_H
#define CSB_ADVISOR_H

#include "advisor/relations.h"
#include "advisor/trust.h"
#include "clock.h"

#define ADVISOR_NAME	"clocksweep_batch advisor"

typedef enum AdvisorState
{
	/* In these states it has no results. */
	ADVISOR_OFF,
	ADVISOR_NEEDS_RESTART,
	ADVISOR_NO_MEMORY,
	ADVISOR_SINGLE_USER,
	ADVISOR_NOT_STARTED,

	/* In these, its results are old. */
	ADVISOR_STOPPED,
	ADVISOR_STUCK,

	/* In these, it is measuring. */
	ADVISOR_BEHIND,
	ADVISOR_RUNNING,
} AdvisorState;

/* A private copy of the advisor's results */
typedef struct AdvisorReport
{
	AdvisorState state;
	CaveatSet	worker_caveats; /* those that follow from the state */
	TimestampTz since;			/* the last reset */
	Totals		totals;
	int64		reads[NUM_POLICIES][NUM_FACTORS];	/* the forecast */
	SearchRecord searches;		/* of the server's own sweep */
} AdvisorReport;

/* A private copy of its history, which ends at the present time */
typedef struct HistoryCopy
{
	AdvisorState state;
	History    *history;		/* NULL if it has no results */
	double		now;			/* by the history's clock */
	TimestampTz wall_now;		/* the same moment */
} HistoryCopy;

/* Why the advisor has no results, and what to do about that */
typedef struct Absence
{
	const char *cause;
	const char *hint;
} Absence;

/* Convert a time of the history's clock, counting back from the present. */
static inline TimestampTz
wall_time(const HistoryCopy *copy, double time)
{
	return copy->wall_now - (int64) ((copy->now - time) * USECS_PER_SEC);
}

static inline bool
advisor_has_results(AdvisorState state)
{
	return state >= ADVISOR_STOPPED;
}

static inline bool
advisor_is_measuring(const AdvisorReport *report)
{
	return report->state >= ADVISOR_BEHIND;
}

/*
 * Whether the advisor has its shared memory, which is settled at start-up.  If
 * not, the results can be read, which says why there are none, but not reset.
 */
extern bool csb_have_advisor;

/* shared_state.c */
extern void csb_request_advisor(void);
extern void csb_create_advisor(void);
extern void csb_read_advisor(AdvisorReport *report);
extern void csb_read_relations(AdvisorReport *report, RelationTable *relations);
extern void csb_read_history(HistoryCopy *copy);
extern void csb_record_hands(void);
extern void csb_reset_advice(void);
extern void csb_reset_server_searches(void);

/* scan_queue.c */
extern void csb_queue_scan(const TableScan *scan);
extern void csb_count_cut_short(uint32 pages);

/* absence.c */
extern Absence csb_explain_absence(AdvisorState state);
extern bool csb_check_results(AdvisorState state, const char *wanted);

/* worker.c */
extern void csb_register_advisor(void);

#endif							/* CSB_ADVISOR_H */
