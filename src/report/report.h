/*-------------------------------------------------------------------------
 *
 * report.h
 *	  What the rest of the library may know of the report.
 *
 * A report goes from the advisor's history to verdicts, and from those to text.
 * evidence.c finds the intervals that can be trusted, and adds them up.  pool.c
 * and patch.c judge by that, and verdicts.c runs them in order.  text.c writes
 * the report, with the steps to take from steps.c, and the relations from
 * gainers.c.
 *
 * All of that works on the plain values in a Question, and on NBuffers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_REPORT_H
#define CSB_REPORT_H

#include "advisor/breakdown.h"

/* In the order of the SQL functions' arguments; see docs/do-i-need-it.md */
typedef enum Threshold
{
	MIN_PERCENT,
	MIN_SAVED_MS,
	CACHED_MS,
	STALL_MS,
	MIN_POOLS,
	SHRINK_HOURS,
	SHRINK_READS,
	MAYBE_RATE,
	LIKELY_RATE,
} Threshold;

#define NUM_THRESHOLDS (LIKELY_RATE + 1)

/* The settings that a report can advise on */
typedef enum SettingId
{
	SETTING_SHARED_BUFFERS,
	SETTING_ENABLED,
	SETTING_PROBATION,
	SETTING_MAX_SWEEP_TICKS,
	SETTING_BATCH_SIZE,
	SETTING_TRACK_IO_TIMING,
} SettingId;

#define NUM_SETTINGS (SETTING_TRACK_IO_TIMING + 1)

typedef enum SettingSource
{
	FROM_FILE_OR_DEFAULT,
	FROM_ALTER_SYSTEM,

	/* These take precedence over ALTER SYSTEM. */
	FROM_COMMAND_LINE,
	FROM_SESSION,				/* or from its role or database */
} SettingSource;

typedef struct Setting
{
	const char *value;
	SettingSource source;
} Setting;

/* The server, as it is now */
typedef struct ServerFacts
{
	const char *version;
	bool		patched;
	bool		standby;
	int			cpus;
	int			numa_nodes;
	bool		direct_io;
	bool		may_alter_system;
	Size		shared_memory;	/* in bytes */
	Size		huge_page_size; /* 0 if it does not ask for huge pages */
	double		tick_ms;
	Setting		settings[NUM_SETTINGS];
	Absence		absence;		/* valid if there is no history */

	/* Our sweep */
	bool		our_sweep;		/* is it in use? */
	bool		probation;		/* and probation? */
	bool		bounded;		/* tightly enough to rule out stalls? */
	int			batch_limit;
	SearchRecord searches;		/* valid if it is in use */
} ServerFacts;

/* All that a report is made from */
typedef struct Question
{
	ServerFacts server;
	HistoryCopy past;
	const Breakdown *breakdown; /* only the text needs this */
	double		until;			/* by the history's clock */
	double		seconds;		/* before that; 0 means since the last reset */
	double		thresholds[NUM_THRESHOLDS];
} Question;

typedef enum Topic
{
	TOPIC_POOL,
	TOPIC_PROBATION,
	TOPIC_BATCHES,
	TOPIC_STALLS,
} Topic;

#define NUM_TOPICS (TOPIC_STALLS + 1)

typedef enum VerdictKind
{
	VERDICT_UNKNOWN,
	VERDICT_GROW,
	VERDICT_SHRINK,
	VERDICT_KEEP,
	VERDICT_USE,
	VERDICT_MAYBE,
	VERDICT_IN_USE,
	VERDICT_NOT_NEEDED,
	VERDICT_STOP,
} VerdictKind;

typedef struct Verdict
{
	VerdictKind kind;
	const char *reason;
	const char *remedy;			/* what to do; always there if it is unknown */
	bool		needs_timing;	/* is it unknown for want of that? */

	/* The main change that is advised, unless the value is NULL */
	SettingId	setting;
	const char *value;
	int			factor;			/* for the pool, the one that is advised */

	/* Reads a second, without and with that change */
	bool		has_reads;
	double		reads_now;
	double		reads_then;

	double		covered;		/* the share of the period that it rests on */
} Verdict;

extern const char *const csb_threshold_names[NUM_THRESHOLDS];
extern const char *const csb_setting_names[NUM_SETTINGS];

/* verdicts.c */
extern void csb_give_verdicts(const Question *question, Verdict *verdicts);

/* text.c */
extern char *csb_write_report(const Question *question);

#endif							/* CSB_REPORT_H */
