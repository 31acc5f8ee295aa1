/*-------------------------------------------------------------------------
 *
 * evidence.h
 *	  What a period of the history shows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_EVIDENCE_H
#define CSB_EVIDENCE_H

#include "lib/stringinfo.h"
#include "report/report.h"

/* The intervals that overlap the time that was asked about */
typedef struct Period
{
	const Question *question;
	double		from;
	double		until;
	const HistoryInterval *intervals;
	int			count;

	/* Their sums, whatever doubts there are */
	Totals		totals;
	HandCounts	hand;
} Period;

/* Why there is no telling what a read costs, if that is so */
typedef enum Timing
{
	TIMING_EXACT,
	TIMING_NONE,
	TIMING_SOME_SESSIONS,
	TIMING_WITH_SCANS,			/* 15 times those with all other reads */
} Timing;

/*
 * Another pool beside today's, in the busiest hour of the intervals in which
 * neither is in doubt
 */
typedef struct Comparison
{
	/* If the figures cannot be trusted, why not, and when to ask again */
	const char *doubt;
	const char *doubt_code;
	const char *remedy;

	double		covered;		/* the share of the period that it rests on */
	const CaveatWords *left_out;	/* the main cause for the rest, or NULL */
	bool		lacks_peak;		/* is the rest much the busier part? */

	/* Reads a second */
	double		observed;
	double		by_rings;		/* those of them that the models leave out */
	double		today[NUM_POLICIES];
	double		other[NUM_POLICIES];

	/* Bounds on the time of a read that the models cover */
	Timing		timing;
	double		least_ms;
	double		most_ms;
} Comparison;

/* Whether saving some reads is worth a change */
typedef enum Worth
{
	WORTH_IT,
	WORTH_UNKNOWN,				/* the time of a read is too uncertain */
	WORTH_TOO_CHEAP,
	WORTH_TOO_LITTLE,
} Worth;

/* All that the verdicts on a period go by */
typedef struct Evidence
{
	const ServerFacts *server;
	const double *thresholds;
	Period		period;

	/* The server's own figures, which hold even where the models' do not */
	Comparison	load;
	Comparison	pools[NUM_FACTORS];
} Evidence;

static inline double
percent_saved(double before, double after)
{
	return before > 0 ? 100 * (1 - after / before) : 0;
}

static inline int64
pool_bytes(int factor)
{
	return (int64) (csb_size_factors[factor] * NBuffers) * BLCKSZ;
}

/* evidence.c */
extern void csb_gather_evidence(const Question *question, Evidence *evidence);
extern double csb_peak_rate(const Period *period, const HistoryInterval *interval, double count);
extern double csb_watched_share(const Period *period);
extern Worth csb_worth(const Evidence *evidence, const Comparison *comparison, double saved);

/* verdicts.c */
extern void csb_judge(const Evidence *evidence, Verdict *verdicts);
extern Verdict csb_unknown(const Comparison *comparison);
extern Verdict csb_unknown_worth(const Comparison *comparison, const char *change,
								 double now, double then);
extern const char *csb_why_nothing_pays(const Evidence *evidence);
extern char *csb_pool_size(int factor);
extern char *csb_time_of(const Evidence *evidence, double time);

/* pool.c */
extern Verdict csb_judge_pool(const Evidence *evidence, Policy policy);

/* patch.c */
extern Verdict csb_judge_probation(const Evidence *evidence);
extern Verdict csb_judge_batches(const Evidence *evidence);
extern Verdict csb_judge_stalls(const Evidence *evidence);

/* gainers.c */
extern void csb_write_gainers(StringInfo out, const Evidence *evidence, const Verdict *verdicts);

/* steps.c */
extern void csb_write_steps(StringInfo out, const ServerFacts *server, const Verdict *verdicts,
							double reads);

#endif							/* CSB_EVIDENCE_H */
