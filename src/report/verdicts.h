/*-------------------------------------------------------------------------
 *
 * verdicts.h
 *	  The verdicts, and the parts of the text that follow from them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_VERDICTS_H
#define CSB_VERDICTS_H

#include "lib/stringinfo.h"
#include "report/reasons.h"

/* pool.c */
extern Verdict csb_judge_pool(const Evidence *evidence, Policy then,
							  Policy from_now);

/* sweep.c */
extern Verdict csb_judge_probation(const Evidence *evidence);
extern Verdict csb_judge_batches(const Evidence *evidence);
extern Verdict csb_judge_stalls(const Evidence *evidence);

/* writer.c */
extern Verdict csb_judge_writer(const Evidence *evidence);

/* verdicts.c */
extern void csb_judge(const Evidence *evidence, Verdict *verdicts);

/* gainers.c */
extern void csb_write_gainers(StringInfo out, const Evidence *evidence,
							  const Verdict *verdicts);
extern void csb_write_prewarming(StringInfo out, const Evidence *evidence);

/* steps.c */
extern void csb_write_steps(StringInfo out, const Evidence *evidence,
							const Verdict *verdicts, double reads);

#endif							/* CSB_VERDICTS_H */
