/*-------------------------------------------------------------------------
 *
 * verdict.c
 *	  Judging whether probation pays.
 *
 * Probation saves reads on most steady loads, and costs a great many where
 * pages are wanted only for a while.  The models of today's pool run both
 * policies all the time, so we keep a running score between them, probation's
 * "lead".  It is capped, so that a long good run cannot pay for a long bad
 * one.
 *
 * The models can be wrong.  Replay on a standby, for one, often hits a page
 * without raising its count.  So while probation is in use, it is charged with
 * the real pool's misses rather than its model's.  If it then has to be
 * switched off before it has saved anything to speak of, that was a false
 * start, and we wait longer after each before we believe the models again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/verdict.h"

/* Probation has to save more than 2% of the misses to gain a lead. */
#define HANDICAP		1.02

/*
 * These are in pools' worth of misses.  Probation comes into use above half of
 * the cap, and stays until the lead is gone, so the cap is also about what a
 * change of load costs before we react.
 */
#define LEAD_CAP		0.25
#define WORTHWHILE		0.5
#define FIRST_WAIT		32

/*
 * A load can turn so much against probation that we should not wait for the
 * lead to run out.  It loses all of it at once when its misses, beyond a
 * quarter more than the server's, add up to this many pages.  Even in a small
 * pool that must be more than a new session reads from the catalogs.
 */
#define SLUMP_FACTOR	1.25
#define SLUMP_LIMIT		Max(NBuffers / 32, 256)

/*
 * A loss shows only when an evicted page is wanted again, which in a long queue
 * is most of a pool later.  So we also stop, as a precaution, when the proven
 * pages have fallen out of use: after this many pools of misses with fewer than
 * one hit for so many misses.
 */
#define DROUGHT_LIMIT	(1.0 / 3)
#define MISSES_PER_HIT	16

/* Each further false start makes the wait four times as long, up to a point. */
#define MOST_FALSE_STARTS 3

/* Likewise, each further interruption doubles what a trial must have saved. */
#define MOST_INTERRUPTIONS 5

/*
 * Start as if probation had just lost.  Otherwise the first good stretch of a
 * load that it does not suit would be enough to switch it on.
 */
void
csb_init_judge(Judge *judge)
{
	memset(judge, 0, sizeof(Judge));
	judge->lead = -LEAD_CAP * SAMPLE_SIZE;
}

/*
 * Probation has gone out of use, by our verdict or because that expired.
 */
static void
end_trial(Judge *judge)
{
	/*
	 * A trial is "interrupted" if it ends by a drought, or because we were
	 * late and our verdict expired.  Each interruption in a row doubles the
	 * saving that it takes not to be a false start, so that probation is not
	 * switched on and off for ever.  A first expiry needs no saving.
	 */
	bool		expired = judge->pays;
	bool		interrupted = expired || judge->drought > DROUGHT_LIMIT * SAMPLE_SIZE;
	double		needed = WORTHWHILE * (interrupted ? (1 << judge->interruptions) - expired : 1);

	judge->interruptions = interrupted ? Min(judge->interruptions + 1, MOST_INTERRUPTIONS) : 0;

	if (judge->saved >= needed * SAMPLE_SIZE || needed == 0)
		judge->false_starts = 0;
	else
	{
		judge->false_starts = Min(judge->false_starts + 1, MOST_FALSE_STARTS);
		judge->wait = (double) FIRST_WAIT * SAMPLE_SIZE * (1 << 2 * (judge->false_starts - 1));
	}
	judge->saved = 0;
	judge->lead = Min(judge->lead, 0);
	judge->pays = false;
}

/*
 * Weigh a round, and return the verdict.  "decides" says whether the settings
 * leave it to us; if not, nothing that probation does is a false start.
 */
Verdict
csb_judge(Judge *judge, const Round *round, const ModelCounts *counts, bool decides)
{
	double		cap = LEAD_CAP * SAMPLE_SIZE;
	double		server = counts->misses[POLICY_SERVER][TODAYS_FACTOR];
	double		probation = round->probation ? counts->real_misses :
		counts->misses[POLICY_PROBATION][TODAYS_FACTOR];
	double		gain = server - HANDICAP * probation;
	bool		late = csb_round_was_late(round);

	if (!decides)
		judge->saved = 0;
	else if (judge->on_trial && !round->probation)
		end_trial(judge);
	judge->on_trial = decides && round->probation;
	judge->wait = Max(judge->wait - server, 0);

	/* Pages that came and went unseen may well have been probation's fault. */
	if (late)
		gain = Min(gain, 0);

	judge->lead = Max(Min(judge->lead + gain, cap), -cap);
	if (judge->on_trial)
		judge->saved += gain;

	judge->slump = round->probation ? Max(judge->slump + probation - SLUMP_FACTOR * server, 0) : 0;
	if (judge->slump * PAGES_PER_SAMPLE > SLUMP_LIMIT)
		judge->lead = -cap;

	judge->drought = round->probation ?
		Max(judge->drought + probation - MISSES_PER_HIT * counts->real_hits, 0) : 0;

	if (judge->lead < 0 || judge->wait > 0 || judge->drought > DROUGHT_LIMIT * SAMPLE_SIZE)
		judge->pays = false;
	else if (judge->lead > cap / 2)
		judge->pays = true;

	if (judge->wait > 0)
		return VERDICT_WAITING;
	if (!judge->pays)
		return VERDICT_NO_GAIN;
	return late ? VERDICT_CANNOT_TELL : VERDICT_PAYS;
}
