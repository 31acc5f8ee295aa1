/*-------------------------------------------------------------------------
 *
 * gainers.c
 *	  The part of the report that names the relations that would gain.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "report/reasons.h"
#include "report/verdicts.h"
#include "utils/builtins.h"

/* The most relations that are named */
#define MAX_NAMED	4

/* A change that the report advises */
typedef struct Change
{
	const char *name;
	Policy		policy;
	int			factor;
} Change;

/*
 * Quote a name for SQL, and so that it stays on its line.  Anybody can name a
 * table, and must not thereby add to the report's advice.
 */
static const char *
quote_name(const char *name)
{
	const char *quoted = quote_identifier(name);
	StringInfo	escaped = makeStringInfo();
	bool		has_control = false;

	for (const char *c = quoted; *c; c++)
	{
		bool		control = (unsigned char) *c < ' ' || *c == '\x7f';

		has_control |= control;
		if (control || *c == '\\')
			appendStringInfo(escaped, "\\%04X", *c);
		else
			appendStringInfoChar(escaped, *c);
	}
	return has_control ? psprintf("U&%s", escaped->data) : quoted;
}

static const char *
describe(const Share *share)
{
	if (!OidIsValid(share->file.filenode))
		return "all other relations together";
	if (share->elsewhere && share->database != NULL)
		return psprintf("relfilenode %u; for its name, connect to database %s",
						share->file.filenode, quote_name(share->database));
	if (share->schema != NULL && share->name != NULL)
		return psprintf("%s.%s", quote_name(share->schema), quote_name(share->name));
	return "files that are gone, as their relations were dropped, truncated or rewritten";
}

/*
 * Return the reads that a relation would save.  Another pool is compared with
 * today's under the same policy, which need not be the one that has been in use.
 * Today's pool is compared with the server's policy.
 */
static int64
gain_of(const Share *share, const Change *change)
{
	Policy		before = change->factor == TODAYS_FACTOR ? POLICY_SERVER : change->policy;

	return share->saved[change->policy][change->factor] - share->saved[before][TODAYS_FACTOR];
}

/*
 * Return the share that gains most from any of the changes, of those that are
 * not named yet.  Return -1 if none gains.
 */
static int
best_share(const Breakdown *breakdown, const bool *named,
		   const Change *changes, int count)
{
	int			best = -1;
	int64		most = 0;

	for (int i = 0; i <= breakdown->listed; i++)
	{
		const Share *share = &breakdown->shares[i];

		for (const Change *change = changes; change < changes + count; change++)
		{
			if (!named[i] && gain_of(share, change) > most &&
				(share->caveats[change->factor] & CAVEAT(TOO_FEW_SAMPLES)) == 0)
			{
				best = i;
				most = gain_of(share, change);
			}
		}
	}
	return best;
}

/* The relations' counts have no history, so they may be of another time. */
static const char *
counted_time(const Evidence *evidence)
{
	const Period *period = &evidence->period;
	History    *history = period->question->past.history;

	if (period->intervals[0].start == history->last_reset &&
		period->intervals + period->count > current_interval(history))
		return "in this window";
	return psprintf("since %s, not in this window",
					csb_time_of(evidence, history->last_reset));
}

/*
 * If more memory or probation is advised, list the relations that would gain
 * most, with a column for each of those changes.
 */
void
csb_write_gainers(StringInfo out, const Evidence *evidence, const Verdict *verdicts)
{
	const Breakdown *breakdown = evidence->period.question->breakdown;
	const Verdict *pool = &verdicts[TOPIC_POOL];
	VerdictKind probation = verdicts[TOPIC_PROBATION].kind;
	bool		named[MAX_LISTED + 1] = {0};
	Change		changes[2];
	int			count = 0;

	if (pool->kind == VERDICT_GROW)
	{
		changes[count].name = csb_pool_size(pool->factor);
		changes[count].policy = probation == VERDICT_IN_USE ? POLICY_PROBATION : POLICY_SERVER;
		changes[count++].factor = pool->factor;
	}
	if (probation == VERDICT_USE)
	{
		changes[count].name = "probation";
		changes[count].policy = POLICY_PROBATION;
		changes[count++].factor = TODAYS_FACTOR;
	}

	for (int line = 0; line < MAX_NAMED; line++)
	{
		int			best = best_share(breakdown, named, changes, count);
		const Share *share;
		CaveatSet	caveats = 0;

		if (best < 0)
			return;
		named[best] = true;
		share = &breakdown->shares[best];

		if (line == 0)
		{
			for (int i = 0; i < count; i++)
				appendStringInfo(out, "%14s ", psprintf("by %s", changes[i].name));
			appendStringInfo(out, " reads saved %s\n", counted_time(evidence));
		}
		for (int i = 0; i < count; i++)
		{
			appendStringInfo(out, "%14lld ", (long long) gain_of(share, &changes[i]));
			caveats |= share->caveats[changes[i].factor] &
				~(changes[i].policy == POLICY_SERVER ? CAVEAT(PROBATION_VARIES) : 0);
		}
		appendStringInfo(out, " %s%s%s\n", describe(share),
						 share->scanned ? "  (scanned)" : "",
						 caveats ? psprintf("  (%s)", csb_first_caveat(caveats)->code) : "");
	}
}

/*
 * If a scanned table would stay in the pool once it was there, say so.
 */
void
csb_write_prewarming(StringInfo out, const Evidence *evidence)
{
	const Breakdown *breakdown = evidence->period.question->breakdown;
	const Share *share;
	const char *name;

	if (evidence->period.count == 0 || breakdown->prewarm_percent <= 0 ||
		breakdown->prewarm_percent < evidence->thresholds[MIN_PERCENT] ||
		csb_why_reads_cost_little(evidence) != NULL)
		return;
	share = &breakdown->to_prewarm;
	if (share->elsewhere ? share->database == NULL : share->name == NULL)
		return;

	name = describe(share);
	appendStringInfo(out, "A scanned table would stay in the pool, and save at least %.0f%% of the reads %s: %s\n",
					 breakdown->prewarm_percent, counted_time(evidence), name);

	/* regclass does not understand the escapes that quote_name() can make. */
	if (!share->elsewhere)
		appendStringInfo(out, "    SELECT pg_prewarm(%s);  -- now and after each restart; needs CREATE EXTENSION pg_prewarm\n",
						 strchr(name, '\\') ? psprintf("%u", share->relid) : quote_literal_cstr(name));
}
