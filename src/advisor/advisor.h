/*-------------------------------------------------------------------------
 *
 * advisor.h
 *	  What the rest of the library may know of the advisor.
 *
 * The advisor is a background worker (worker.c).  At each look, the watcher
 * turns the changes of buffer descriptors into events (watcher.c, sample.c).
 * The models replay those on pools of other sizes and policies (models.c).
 * What they count is added up with the server's own statistics (tally.c,
 * io_counts.c), weighed for a verdict on probation (verdict.c), and posted in
 * shared memory (board.c). trust.c says how far the results can be believed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ADVISOR_H
#define CSB_ADVISOR_H

#include "advisor/verdict.h"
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
	Tally		tally;
	SearchRecord searches;		/* of the server's own sweep */
	Verdict		verdict;
} AdvisorReport;

/* Why something is as it is, for programs and for people */
typedef struct Reason
{
	const char *code;
	const char *sentence;
} Reason;

/* A row of clocksweep_batch_advice */
typedef struct Advice
{
	int64		misses;
	int64		avoidable;
	bool		share_is_known;
	double		coverage;
} Advice;

static inline bool
advisor_is_measuring(const AdvisorReport *report)
{
	return report->state >= ADVISOR_BEHIND;
}

/* board.c */
extern void csb_request_board(void);
extern void csb_create_board(void);
extern void csb_read_advisor(AdvisorReport *report);
extern void csb_reset_advice(void);
extern void csb_reset_server_searches(void);

/* trust.c */
extern bool csb_check_results(const AdvisorReport *report, const char *what);
extern bool csb_has_estimate(const Tally *tally);
extern double csb_modelled_share(const Tally *tally);
extern Reason csb_forecast_caveat(const AdvisorReport *report, int factor);
extern Advice csb_advice(const Tally *tally, int factor);
extern void csb_report_advice_caveat(const AdvisorReport *report);
extern Reason csb_probation_reason(bool in_use);

/* worker.c */
extern void csb_register_advisor(void);

#endif							/* CSB_ADVISOR_H */
