/*-------------------------------------------------------------------------
 *
 * reasons.h
 *	  Reasons and phrases that the verdicts on several topics share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_REASONS_H
#define CSB_REASONS_H

#include "report/evidence.h"

/* The remedy of a verdict that needs_timing */
#define TIMING_REMEDY "Turn track_io_timing on for all sessions, and ask again in 1 min."

extern char *csb_pool_size(int factor);
extern char *csb_time_of(const Evidence *evidence, double time);
extern Verdict csb_unknown(const Comparison *comparison);
extern Verdict csb_unknown_worth(const Comparison *comparison,
								 const char *change, double now, double then);
extern const char *csb_why_reads_cost_little(const Evidence *evidence);

#endif							/* CSB_REASONS_H */
