/*-------------------------------------------------------------------------
 *
 * verdict.h
 *	  Judging whether probation pays.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_VERDICT_H
#define CSB_VERDICT_H

#include "advisor/totals.h"

typedef enum Verdict
{
	VERDICT_NO_GAIN,
	VERDICT_PAYS,
	VERDICT_WAITING,			/* after a false start */
	VERDICT_CANNOT_TELL,		/* the round was too late to judge by */
} Verdict;

/* All counts are of sampled misses. */
typedef struct Judge
{
	bool		pays;
	double		lead;			/* how far probation has lately been ahead */
	double		slump;			/* how far it has just fallen badly behind */
	double		drought;		/* misses lately with next to no hits between */
	bool		on_trial;		/* was it in use at the last round? */
	double		saved;			/* what it has saved since it came into use */
	double		wait;			/* misses to let pass before trying again */
	int			false_starts;	/* in a row */
	int			interruptions;	/* trials in a row that ended without a loss */
} Judge;

extern void csb_init_judge(Judge *judge);
extern Verdict csb_judge(Judge *judge, const Round *round, const ModelCounts *counts,
						 bool decides);

#endif							/* CSB_VERDICT_H */
