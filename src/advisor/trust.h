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

	/* With this one, only the size of probation's saving is uncertain. */
	CAVEAT_PROBATION_VARIES,
} Caveat;

#define NUM_CAVEATS (CAVEAT_PROBATION_VARIES + 1)

/* A set of caveats, with the bit CAVEAT(X) for CAVEAT_X */
typedef uint32 CaveatSet;

#define CAVEAT(name)		((CaveatSet) 1 << CAVEAT_##name)

/* One short interval has too little data for these, so only sums get them. */
#define SUM_CAVEATS \
	(CAVEAT(STATISTICS_LATE) | CAVEAT(REFILLED) | CAVEAT(TOO_FEW_SAMPLES) | \
	 CAVEAT(UNSEEN_READS) | CAVEAT(MODEL_MISMATCH) | CAVEAT(PROBATION_VARIES))

/* The server's count of reads is well below our count of misses, or above it. */
#define REPORTING_CAVEATS (CAVEAT(STATISTICS_LATE) | CAVEAT(UNSEEN_READS))

typedef struct CaveatWords
{
	const char *code;
	const char *cause;
	const char *remedy;			/* what to do about it in the forecast view */
} CaveatWords;

extern bool csb_has_estimate(const Totals *totals);
extern bool csb_is_timed(const Totals *totals);
extern double csb_read_ms(const Totals *totals);
extern double csb_varying_reads(const Totals *totals, int factor);
extern CaveatSet csb_caveats(const Totals *totals, int factor);
extern CaveatSet csb_interval_caveats(const HistoryInterval *interval, int factor);
extern CaveatSet csb_reporting_caveats(const Totals *totals);
extern const CaveatWords *csb_first_caveat(CaveatSet caveats);

#endif							/* CSB_TRUST_H */
