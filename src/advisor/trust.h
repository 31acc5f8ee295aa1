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
	CAVEAT_REFILLED,
	CAVEAT_TOO_FEW_SAMPLES,
	CAVEAT_MODEL_MISMATCH,

	/* With these a row is still a bound, so they must not hide any other. */
	CAVEAT_UNSEEN_READS,
	CAVEAT_RING_READS,
	CAVEAT_RING_HITS,
	CAVEAT_TIGHT_FIT,
} Caveat;

#define NUM_CAVEATS (CAVEAT_TIGHT_FIT + 1)

/* A set of caveats, with the bit DOUBT(X) for CAVEAT_X */
typedef uint32 Doubts;

#define DOUBT(name)		((Doubts) 1 << CAVEAT_##name)

/* One short interval has too little data for these, so only sums get them. */
#define DOUBTS_OF_SUMS \
	(DOUBT(STATISTICS_LATE) | DOUBT(REFILLED) | DOUBT(TOO_FEW_SAMPLES) | \
	 DOUBT(UNSEEN_READS) | DOUBT(MODEL_MISMATCH))

/* The server's count of reads is well below our count of misses, or above it. */
#define DOUBTS_OF_REPORTING (DOUBT(STATISTICS_LATE) | DOUBT(UNSEEN_READS))

typedef struct CaveatWords
{
	const char *code;
	const char *cause;
	const char *remedy;			/* what to do about it in the forecast view */
} CaveatWords;

extern bool csb_has_estimate(const Totals *totals);
extern bool csb_is_timed(const Totals *totals);
extern double csb_read_ms(const Totals *totals);
extern Doubts csb_doubts(const Totals *totals, int factor);
extern Doubts csb_interval_doubts(const HistoryInterval *interval, int factor);
extern Doubts csb_reporting_doubts(const Totals *totals);
extern const CaveatWords *csb_first_caveat(Doubts doubts);

#endif							/* CSB_TRUST_H */
