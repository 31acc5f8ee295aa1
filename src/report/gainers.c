/*-------------------------------------------------------------------------
 *
 * gainers.c
 *	  The part of the report that names the relations that would gain.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "report/evidence.h"
#include "utils/builtins.h"

/* The most relations in one list */
#define MAX_NAMED	5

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

/* Return what to call a relation, or NULL if it is gone. */
static const char *
describe(const Share *share)
{
	if (share->elsewhere && share->database != NULL)
		return psprintf("relfilenode %u; for its name, connect to database %s",
						share->file.filenode, quote_name(share->database));
	if (share->schema != NULL && share->name != NULL)
		return psprintf("%s.%s", quote_name(share->schema), quote_name(share->name));
	return NULL;
}

/*
 * Return the reads that a relation would save.  Another pool is compared with
 * today's under the same policy, which need not be the one that has been in use.
 * Today's pool is compared with the server's policy.
 */
static int64
gain_of(const Share *share, Policy policy, int factor)
{
	if (factor == TODAYS_FACTOR)
		return share->saved[policy][factor] - share->saved[POLICY_SERVER][factor];
	return share->saved[policy][factor] - share->saved[policy][TODAYS_FACTOR];
}

/*
 * List the relations that would save most reads with a pool and a policy.
 */
static void
write_list(StringInfo out, const Breakdown *breakdown, const char *change, Policy policy, int factor)
{
	bool		named[MAX_LISTED] = {0};

	for (int count = 0; count < MAX_NAMED; count++)
	{
		int			best = -1;
		int64		most = 0;
		const CaveatWords *caveat;

		for (int i = 0; i < breakdown->listed; i++)
		{
			const Share *share = &breakdown->shares[i];

			if (!named[i] && gain_of(share, policy, factor) > most &&
				(share->doubts[factor] & DOUBT(TOO_FEW_SAMPLES)) == 0 && describe(share) != NULL)
			{
				best = i;
				most = gain_of(share, policy, factor);
			}
		}
		if (best < 0)
			return;

		named[best] = true;
		caveat = csb_first_caveat(breakdown->shares[best].doubts[factor]);
		if (count == 0)
			appendStringInfo(out, "Reads that %s would have saved since the last reset:\n", change);
		appendStringInfo(out, "%14lld  %s%s\n", (long long) most, describe(&breakdown->shares[best]),
						 caveat ? psprintf("  (%s)", caveat->code) : "");
	}
}

static void
write_scanned(StringInfo out, const Breakdown *breakdown)
{
	for (int i = 0, count = 0; i < breakdown->listed && count < MAX_NAMED; i++)
	{
		const Share *share = &breakdown->shares[i];

		if (!share->scanned || describe(share) == NULL)
			continue;
		if (count++ == 0)
			appendStringInfoString(out, "Scanned through rings since the last reset, which no saving includes:\n");
		appendStringInfo(out, "%14s  %s\n", "", describe(share));
	}
}

/*
 * If more memory or probation is advised, say what it is for.
 */
void
csb_write_gainers(StringInfo out, const Evidence *evidence, const Verdict *verdicts)
{
	const Period *period = &evidence->period;
	const Question *question = period->question;
	const Verdict *pool = &verdicts[TOPIC_POOL];
	VerdictKind probation = verdicts[TOPIC_PROBATION].kind;
	int			start = out->len;

	if (pool->kind != VERDICT_GROW && probation != VERDICT_USE)
		return;

	if (pool->kind == VERDICT_GROW)
		write_list(out, question->breakdown, psprintf("a pool of %s", csb_pool_size(pool->factor)),
				   probation == VERDICT_IN_USE ? POLICY_PROBATION : POLICY_SERVER, pool->factor);
	if (probation == VERDICT_USE)
		write_list(out, question->breakdown, "probation", POLICY_PROBATION, TODAYS_FACTOR);
	write_scanned(out, question->breakdown);

	if (out->len > start &&
		(period->intervals[0].start != question->past.history->last_reset ||
		 period->intervals + period->count <= current_interval(question->past.history)))
		appendStringInfo(out, "Those figures are for all the time since %s, not for this report's window.\n",
						 csb_time_of(evidence, question->past.history->last_reset));
}
