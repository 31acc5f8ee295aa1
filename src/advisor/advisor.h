/*-------------------------------------------------------------------------
 *
 * advisor.h
 *	  What the rest of the library may know of the advisor.
 *
 * The advisor is a background worker (worker.c), which wakes up for one "round"
 * at a time (round.c).  A round finds the pages that have arrived in the pool
 * (watcher.c) and the hits on a sample of them (sample.c), and reports both as
 * events.  The models replay those on pools of other sizes and policies
 * (models.c).  What they count is added up with the server's own statistics
 * (totals.c, io_counts.c), and posted in shared memory (shared_state.c).
 * trust.c says how far the results can be believed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ADVISOR_H
#define CSB_ADVISOR_H

#include "advisor/totals.h"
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
	Totals		totals;
	SearchRecord searches;		/* of the server's own sweep */
} AdvisorReport;

/* Why something is as it is, for programs and for people */
typedef struct Reason
{
	const char *code;
	const char *sentence;
} Reason;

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
extern void csb_reset_advice(void);
extern void csb_reset_server_searches(void);

/* trust.c */
extern bool csb_check_results(const AdvisorReport *report);
extern bool csb_has_estimate(const Totals *totals);
extern double csb_modelled_share(const Totals *totals);
extern Reason csb_forecast_caveat(const AdvisorReport *report, int factor);

/* worker.c */
extern void csb_register_advisor(void);

#endif							/* CSB_ADVISOR_H */
