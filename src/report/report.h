/*-------------------------------------------------------------------------
 *
 * report.h
 *	  What the rest of the library may know of the report.
 *
 * A report goes from the advisor's history to verdicts, and from those to
 * text.  Each of these files calls only those that are listed before it:
 *
 *	evidence.c			adds up the intervals that can be trusted
 *	reasons.c			words what several verdicts have to say
 *	pool.c, sweep.c		judge one topic at a time
 *	verdicts.c			runs those in order
 *	steps.c, gainers.c	write the changes to make, and the relations that gain
 *	text.c				writes the report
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
	SETTING_BGWRITER_DELAY,
	SETTING_BGWRITER_LRU_MAXPAGES,
	SETTING_BGWRITER_FLUSH_AFTER,
	SETTING_TRACK_IO_TIMING,
} SettingId;

#define NUM_SETTINGS (SETTING_TRACK_IO_TIMING + 1)

/* The new value of each setting, or NULL */
typedef const char *Changes[NUM_SETTINGS];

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
	const char *pending;		/* the value after a restart, if it differs */
} Setting;

/* The settings of the background writer, as numbers */
typedef struct WriterSettings
{
	int			delay_ms;
	int			limit;			/* bgwriter_lru_maxpages */
	double		multiplier;
	int			flush_after;	/* in pages */
	int			backends_flush_after;	/* unless a session sets its own */
} WriterSettings;

/* The server, as it is now */
typedef struct ServerFacts
{
	const char *version;
	bool		patched;
	bool		standby;
	int			cpus;
	int			numa_nodes;
	bool		direct_io;
	bool		may_alter_system;	/* if not, others manage the settings */
	bool		huge_pages;		/* does it ask for them? */
	double		tick_ms;
	Setting		settings[NUM_SETTINGS];
	WriterSettings writer;
	Absence		absence;		/* valid if there is no history */

	/* Our sweep */
	bool		our_sweep;		/* is it in use? */
	bool		probation;		/* and probation? */
	bool		bounded;		/* does our own max_sweep_ticks prevent
								 * stalls? */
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
	TOPIC_WRITER,
} Topic;

#define NUM_TOPICS (TOPIC_WRITER + 1)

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
	VERDICT_TUNE,
} VerdictKind;

typedef struct Verdict
{
	VerdictKind kind;
	const char *reason;
	const char *remedy;			/* what to do; always there if it is unknown */
	bool		needs_timing;	/* would track_io_timing settle it? */

	/* The main change that is advised, unless the value is NULL */
	SettingId	setting;
	const char *value;
	int			factor;			/* for the pool, the one that is advised */
	Changes		changes;		/* for the writer, all that are advised */

	/* Reads a second, without and with that change */
	bool		has_reads;
	double		reads_now;
	double		reads_then;
	double		expected_reads; /* of a new pool, under today's policy */

	double		covered;		/* the share of the period that it rests on */
	bool		needs_no_evidence;	/* does it follow from the server alone? */
} Verdict;

extern const char *const csb_threshold_names[NUM_THRESHOLDS];
extern const char *const csb_setting_names[NUM_SETTINGS];

/* reasons.c */
extern char *csb_pool_setting(int64 bytes);

/* verdicts.c */
extern void csb_give_verdicts(const Question *question, Verdict *verdicts);

/* text.c */
extern char *csb_write_report(const Question *question);

#endif							/* CSB_REPORT_H */
