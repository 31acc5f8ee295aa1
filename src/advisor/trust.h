/*-------------------------------------------------------------------------
 *
 * trust.h
 *	  How far the advisor's totals can be believed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TRUST_H
#define CSB_TRUST_H

#include "advisor/history.h"

/* In the order of precedence */
typedef enum Caveat
{
	CAVEAT_NOT_RUNNING,
	CAVEAT_BEHIND,
	CAVEAT_LATE,
	CAVEAT_REPLAY,
	CAVEAT_STATISTICS_RESET,
	CAVEAT_STATISTICS_LATE,
	CAVEAT_DROPPED,
	CAVEAT_LEARNING,
	CAVEAT_PROBATION_LEARNING,
	CAVEAT_RING_READS,
	CAVEAT_RING_HITS,
	CAVEAT_WOULD_BE_RING,
	CAVEAT_REFILLED,
	CAVEAT_TOO_FEW_SAMPLES,
	CAVEAT_UNSEEN_READS,
	CAVEAT_MODEL_MISMATCH,
} Caveat;

#define NUM_CAVEATS (CAVEAT_MODEL_MISMATCH + 1)

/* A set of caveats */
typedef uint32 Doubts;

#define DOUBT(name)		((Doubts) 1 << CAVEAT_##name)

/* Only more data can settle these, so they are never held against an interval. */
#define DOUBTS_OF_SUMS \
	(DOUBT(STATISTICS_LATE) | DOUBT(REFILLED) | DOUBT(TOO_FEW_SAMPLES) | \
	 DOUBT(UNSEEN_READS) | DOUBT(MODEL_MISMATCH))

typedef struct CaveatWords
{
	const char *code;
	const char *cause;
	const char *remedy;			/* for the forecast, whose totals keep a doubt */
} CaveatWords;

extern bool csb_has_estimate(const Totals *totals);
extern bool csb_is_timed(const Totals *totals);
extern double csb_read_ms(const Totals *totals);
extern Doubts csb_doubts(const Totals *totals, int factor);
extern Doubts csb_interval_doubts(const HistoryInterval *interval, int factor);
extern const CaveatWords *csb_first_caveat(Doubts doubts);

#endif							/* CSB_TRUST_H */
