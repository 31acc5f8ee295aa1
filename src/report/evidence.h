/*-------------------------------------------------------------------------
 *
 * evidence.h
 *	  What a period of the history shows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_EVIDENCE_H
#define CSB_EVIDENCE_H

#include "report/report.h"

/*
 * A verdict that nothing is needed must rest on this share of a period that was
 * asked for, or else on so many seconds.
 */
#define LEAST_SHARE		0.5
#define LEAST_SECONDS	30

/* The intervals that overlap the time that was asked about */
typedef struct Period
{
	const Question *question;
	double		from;
	double		until;
	const HistoryInterval *intervals;
	int			count;

	/* Their sums and peaks, including those of intervals with a caveat */
	Totals		totals;
	HandCounts	hand;
	Peaks		peaks;

	/* What was in use then, which today's settings need not tell */
	bool		our_sweep;
	bool		probation;
} Period;

/* Whether the mean time of a read is exact, and if not, why */
typedef enum Timing
{
	TIMING_EXACT,
	TIMING_NONE,
	TIMING_SOME_SESSIONS,
	TIMING_WITH_SCANS,			/* PostgreSQL 15 mixes in the times of scans */
} Timing;

/*
 * A pool of another size, compared with today's in the busiest hour.  Intervals
 * with a caveat are left out.
 */
typedef struct Comparison
{
	/* If the figures cannot be trusted, why not, and when to ask again */
	const char *problem;
	const char *problem_code;
	const char *remedy;

	double		covered;		/* the share of the period that it rests on */
	const CaveatWords *left_out;	/* the main caveat of the rest, or NULL */
	bool		busy_part_in_doubt; /* was the rest much busier? */
	CaveatSet	hours_caveats;	/* all caveats about that hour's sum */

	/* Reads a second */
	double		observed;
	double		by_rings;		/* those of them that the models leave out */
	double		today[NUM_POLICIES];	/* with today's pool */
	double		other[NUM_POLICIES];	/* with the other one */

	/* Bounds on the time of a read that the models cover, but for scans */
	Timing		timing;
	double		least_ms;
	double		most_ms;
	double		pages_per_call; /* 1 unless the server counts its calls */

	/* Scans read in runs, so where the server times them apart, so do we. */
	double		scan_share;		/* of the reads that are saved; otherwise 0 */
	double		scan_ms;		/* for each page */
	double		scan_pages_per_call;
} Comparison;

/* Whether saving some reads is worth a change */
typedef enum Worth
{
	WORTH_IT,
	WORTH_UNKNOWN,				/* the time of a read is too uncertain */
	WORTH_TOO_CHEAP,			/* they come from the kernel's cache */
	WORTH_TOO_LITTLE,			/* they make too little waiting in all */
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

/* When our sweep's counters were last reset, by the history's clock */
static inline double
counted_since(const Question *question)
{
	int64		age = question->past.wall_now - question->server.searches.since;

	return question->past.now - (double) age / USECS_PER_SEC;
}

extern void csb_gather_evidence(const Question *question, Evidence *evidence);
extern void csb_find_busiest_hour(const Period *period, const double *busyness,
								  int *first, int *last);
extern double csb_watched_share(const Period *period);
extern bool csb_covers_enough(const Period *period, double covered);
extern double csb_waiting_ms(const Comparison *comparison, double saved, double read_ms);
extern Worth csb_worth(const Evidence *evidence, const Comparison *comparison, double saved);

#endif							/* CSB_EVIDENCE_H */
