/*-------------------------------------------------------------------------
 *
 * watcher.c
 *	  Seeing pages arrive, by following the hands.
 *
 * A new page appears just behind the hand that chose its buffer.  We keep a
 * hash of each buffer's tag, and in each round read the descriptors that a hand
 * has passed: a changed hash is a new page.  We follow both hands all the
 * time, so we need not care when the sweeps are switched.
 *
 * Pages also arrive where no hand has just been: in a buffer from the
 * freelist, in one that a survey found, or in one that a scan reuses as part
 * of its ring.  To find those we patrol the pool, a stretch in each round.  A
 * ring's pages are no misses for the models, because a ring takes no more of
 * the pool however many pages go through it.
 *
 * Tags are read without the header lock.  We only count by them, so a torn one
 * costs no more than a sample.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/watcher.h"
#include "clock.h"
#include "compat.h"
#include "sweep/sweep.h"

/*
 * We stay this far behind a hand.  A victim gets its new page some time after
 * its tick was claimed, most of all if that tick waited in a batch.
 */
#define LAG				(NBuffers / 32)

/* If so many ticks evict nothing, we take most of the pool to be in heavy use. */
#define LONG_STRETCH	(NBuffers / 8)

/* While the freelist is in use, we patrol at least this much in each round. */
#define FREELIST_PATROL	65536

/* What we keep of a buffer, in four bytes */
typedef struct SeenBuffer
{
	uint32		hash:24;		/* of its tag */
	uint32		has_page:1;
	uint32		usage:3;
	uint32		generation:3;	/* when that page arrived */

	/*
	 * We have found its new page, but follow_server() has yet to come to the
	 * tick that evicted the old one.  The patrol may have come first, or the
	 * hand may have lapped us, so that the page is of its next pass.
	 */
	uint32		found_early:1;
} SeenBuffer;

StaticAssertDecl(sizeof(SeenBuffer) == 4, "the advisor may take 4 bytes for each buffer");

/* How far we have followed one of the two hands */
typedef struct Follower
{
	uint64		hand;			/* as of this round */
	Travel		travel;			/* the ticks that this round covers */
} Follower;

struct Watcher
{
	SeenBuffer *seen;
	int			empty_buffers;
	uint64		hash_limit;		/* pages that hash below this are sampled */
	Follower	server;
	Follower	ours;
	uint32		probation_switches;
	int			patrol_position;
	bool		has_patrolled;

	/* The search that the server's sweep seems to be in */
	uint64		search_start;
	bool		stall_counted;

	/*
	 * The server's hand has come round again to the buffers of all ticks
	 * before this one.  A new page in one of those may be from either pass,
	 * so it no longer shows where a search ended.
	 */
	uint64		blind_until;

	/*
	 * The most times that the server's hand can have passed a buffer this
	 * round
	 */
	uint64		server_passes;

	/* The round that is under way, and the sampled pages that it has found */
	Round	   *round;
	ArrivalList arrivals;
};

/*
 * Create a watcher.  It knows no page yet, so its first round finds them all.
 * About sample_size pages of a full pool are sampled.
 */
Watcher *
csb_create_watcher(int sample_size)
{
	Watcher    *watcher = palloc0(sizeof(Watcher));

	watcher->seen = palloc_extended(NBuffers * sizeof(SeenBuffer),
									MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	watcher->empty_buffers = NBuffers;
	watcher->hash_limit = sample_hash_limit(sample_size);
	watcher->server.hand = watcher->server.travel.to = csb_servers_hand();
	watcher->ours.hand = watcher->ours.travel.to = csb_our_hand();
	watcher->search_start = watcher->server.hand;

	watcher->arrivals.capacity = sample_size;
	watcher->arrivals.items = palloc(sample_size * sizeof(Arrival));

	return watcher;
}

/*
 * Return how far a buffer is ahead of the point to which we have followed a hand.
 */
static uint64
ticks_until(const Follower *follower, int buf_id)
{
	return ((uint64) buf_id + NBuffers - follower->travel.to % NBuffers) % NBuffers;
}

/*
 * Has a hand given out a tick for this buffer that we have yet to follow?
 * Allow for it to have moved on a little since we read it.
 */
static bool
tick_to_come(const Follower *follower, int buf_id)
{
	uint64		unfollowed = follower->hand - follower->travel.to;

	return unfollowed > 0 && ticks_until(follower, buf_id) < unfollowed + LAG;
}

static Arrival *
new_arrival(ArrivalList *list)
{
	if (list->count == list->capacity)
	{
		list->capacity *= 2;
		list->items = repalloc(list->items, list->capacity * sizeof(Arrival));
	}
	return &list->items[list->count++];
}

/*
 * Account for the new page in a buffer that held "old".  Returns whether the
 * server's sweep may have chosen the buffer for it.
 */
static bool
page_arrived(Watcher *watcher, int buf_id, SeenBuffer old, PageTag tag,
			 bool at_servers_tick)
{
	SeenBuffer *seen = &watcher->seen[buf_id];
	Round	   *round = watcher->round;
	SweepMark	mark;
	int			times_taken;
	bool		by_server;
	bool		by_ring;

	/* Our sweep marks a victim before its tag changes. */
	pg_read_barrier();
	mark = mark_of(buf_id);
	seen->generation = mark.generation;
	times_taken = (seen->generation + NUM_GENERATIONS - old.generation) % NUM_GENERATIONS;

	/*
	 * If we did not come here by following the server's hand, that hand can
	 * have taken the buffer only if it has passed it often enough to lower
	 * the old page's count to zero, and then once more.  The same holds if we
	 * have found this tick's page already, since a ring may have reused the
	 * buffer before we came to the tick.
	 */
	by_server = (at_servers_tick && !old.found_early) ||
		(old.usage < watcher->server_passes && (old.has_page || !SERVER_HAS_FREELIST));

	/*
	 * If neither sweep took the buffer, it came from a ring or the freelist.
	 * A ring keeps its counts at 1 or below, and the freelist has nothing but
	 * empty buffers, and those whose pages were just dropped.
	 */
	by_ring = times_taken == 0 && !by_server && old.has_page &&
		old.usage <= 1 && seen->usage <= 1 && round->dropped == 0;

	if (by_ring)
		round->ring_pages++;
	else
		round->misses++;
	if (times_taken > 1 && old.has_page)
		round->unseen_misses += times_taken - 1;

	if (is_sampled(tag, watcher->hash_limit))
	{
		Arrival    *arrival = new_arrival(&watcher->arrivals);

		arrival->page = page_id(tag);
		arrival->relation = relation_of(tag);
		arrival->buf_id = buf_id;
		arrival->usage = seen->usage;
		arrival->uses = seen->usage + (times_taken > 0 ? mark.removed : 0);
		arrival->mark = mark;
		arrival->by_ring = by_ring;
		arrival->tick_to_come = !round->probation &&
			((by_server && tick_to_come(&watcher->server, buf_id)) ||
			 (times_taken > 0 && tick_to_come(&watcher->ours, buf_id)));
	}
	return by_server;
}

/*
 * Read a buffer's descriptor, and account for any new page in it.  Returns
 * whether the server's sweep may have taken it since we last did so.
 */
static inline bool
read_buffer(Watcher *watcher, int buf_id, bool at_servers_tick)
{
	BufferDesc *buf = GetBufferDescriptor(buf_id);
	BufferState state = buffer_state(buf);
	SeenBuffer *seen = &watcher->seen[buf_id];
	SeenBuffer	old = *seen;
	PageTag		tag;

	/*
	 * This is probably a victim that awaits its page.  The background writer
	 * and the checkpointer also pin without raising the count, but mistaking
	 * one of those can only shorten an inferred search.
	 */
	if (unlikely(state_is_pinned(state) && state_usage(state) == 0))
		return true;

	seen->has_page = state_has_page(state);
	seen->usage = state_usage(state);
	watcher->empty_buffers += (int) old.has_page - (int) seen->has_page;

	/*
	 * The hand takes any empty buffer that it comes to.  If this one is empty
	 * still, its new page has been dropped already.
	 */
	if (!seen->has_page)
		return at_servers_tick && !old.has_page;

	tag = buffer_tag(buf);
	seen->hash = hash_page(tag) >> 40;
	if (likely(old.has_page && old.hash == seen->hash))
		return false;

	return page_arrived(watcher, buf_id, old, tag, at_servers_tick);
}

/*
 * Read a run of buffers, for the patrol or behind our own hand.  Returns the
 * buffer that follows them.
 */
static int
read_stretch(Watcher *watcher, int first, int count)
{
	const Follower *server = &watcher->server;
	int			buf_id = first;
	bool		found_any = false;

	for (int i = 0; i < count; i++)
	{
		if (read_buffer(watcher, buf_id, false))
		{
			watcher->seen[buf_id].found_early = true;
			found_any = true;
		}
		if (++buf_id == NBuffers)
			buf_id = 0;
	}

	/*
	 * Keep found_early only where the server's hand has passed the buffer.
	 * Otherwise follow_server() would take the flag for an eviction at a
	 * later tick, and end a search too soon.  Reading that hand takes a
	 * spinlock that sweepers need, so do it once for the whole stretch.
	 */
	if (found_any)
	{
		uint64		hand = csb_servers_hand();
		uint64		passed = hand - Min(hand, server->travel.to);
		uint64		ahead = ticks_until(server, first);

		for (int i = 0, id = first; i < count; i++)
		{
			if (ahead >= passed)
				watcher->seen[id].found_early = false;
			if (++id == NBuffers)
				id = 0;
			if (++ahead == NBuffers)
				ahead = 0;
		}
	}
	return buf_id;
}

/*
 * Decide how far this round follows a hand that is now at the given tick.
 * "batched" says whether its ticks can wait in a batch before they are applied.
 */
static void
advance(Follower *follower, uint64 hand, bool batched)
{
	uint64		end = hand - Min(hand, LAG);

	/* The server's count can fall; see csb_servers_hand(). */
	if (hand < follower->hand)
		follower->hand = follower->travel.to = hand;

	/*
	 * Without batches, a tick is applied at once.  So the victims of all
	 * ticks up to the last round's reading have their new pages by now, even
	 * if the hand has since moved less than LAG.
	 */
	if (!batched)
		end = Max(end, follower->hand);

	follower->travel.from = follower->travel.to;
	follower->travel.to = Max(end, follower->travel.from);
	follower->hand = hand;
}

/*
 * Return the first tick of a hand's travel that is worth reading.  If the hand
 * has lapped us, only its last pass can still be read.  A page stays for at
 * least two passes, so the pass before is covered too.
 */
static uint64
first_readable(Travel travel)
{
	return travel.to - Min(travel.to - travel.from, NBuffers);
}

/*
 * Estimate the pages that came and went unseen while a hand travelled, given how
 * many new ones we found.  A page that is used once stays for two passes, so we
 * find only those that arrived in the last two.
 */
static uint64
estimate_unseen(Travel travel, uint64 found)
{
	double		passes = (double) (travel.to - travel.from) / NBuffers;

	return passes > 2 ? (uint64) (found * (passes / 2 - 1)) : 0;
}

/*
 * Read the server's hand again, and move blind_until up if the hand is now more
 * than a pass ahead of the ticks that this round covers.
 */
static void
update_blindness(Watcher *watcher)
{
	uint64		reach = csb_servers_hand();

	if (reach > watcher->server.travel.from + NBuffers)
		watcher->blind_until = Max(watcher->blind_until, reach - NBuffers);
}

/*
 * Can we believe that the current search has lasted until the given tick?
 *
 * If it began before blind_until, it may have ended there unseen.  We then
 * believe it only if a long run of later ticks has evicted nothing either.
 */
static bool
search_is_credible(const Watcher *watcher, uint64 end)
{
	return watcher->search_start >= watcher->blind_until ||
		end >= watcher->blind_until + LONG_STRETCH;
}

/*
 * Record that the current search has lasted until the given tick, at least.
 */
static void
note_search(Watcher *watcher, uint64 end)
{
	Round	   *round = watcher->round;
	uint64		ticks = end - watcher->search_start;

	if (ticks > round->longest_search.to - round->longest_search.from)
	{
		round->longest_search.from = watcher->search_start;
		round->longest_search.to = end;
	}
	if (ticks > STALL_TICKS && !watcher->stall_counted)
	{
		round->stalls++;
		watcher->stall_counted = true;
	}
}

/*
 * The buffer of a tick has a new page.  That ends the current search, unless
 * the page came at a later tick for the same buffer.  Returns whether it did.
 */
static bool
end_search(Watcher *watcher, uint64 tick)
{
	/*
	 * If we were descheduled, the hand may have lapped us, and the page may
	 * be from a later pass.  So check that before we end a long search, and
	 * if it has, infer no more searches in this round.  Reading the hand
	 * takes a spinlock, but a round has room for only nine long searches.
	 */
	if (tick >= watcher->blind_until && tick - watcher->search_start >= LONG_STRETCH)
	{
		update_blindness(watcher);
		if (tick < watcher->blind_until)
			watcher->blind_until = Max(watcher->blind_until, watcher->server.travel.to);
	}
	if (tick < watcher->blind_until)
		return false;

	/* Unless it is credible, count the search only from where we could see. */
	if (!search_is_credible(watcher, tick + 1))
		watcher->search_start = watcher->blind_until;

	note_search(watcher, tick + 1);
	watcher->search_start = tick + 1;
	watcher->stall_counted = false;
	return true;
}

/*
 * Read what the server's hand has passed.  It reports no searches, so infer
 * them from the ticks between one eviction and the next.
 */
static void
follow_server(Watcher *watcher)
{
	Round	   *round = watcher->round;
	Travel		travel = watcher->server.travel;
	uint64		first = first_readable(travel);
	uint64		misses_before = round->misses;
	int			buf_id = first % NBuffers;

	/* This happens only if the hand's count has fallen. */
	if (Max(watcher->search_start, watcher->blind_until) > watcher->server.hand ||
		watcher->search_start > travel.from)
		watcher->search_start = watcher->blind_until = travel.from;

	update_blindness(watcher);
	for (uint64 tick = first; tick < travel.to; tick++)
	{
		SeenBuffer *seen = &watcher->seen[buf_id];

		if (read_buffer(watcher, buf_id, true) || seen->found_early)
			seen->found_early = !end_search(watcher, tick);

		if (++buf_id == NBuffers)
			buf_id = 0;
	}
	if (search_is_credible(watcher, travel.to))
		note_search(watcher, travel.to);

	/* Passes that went into one long search hid no pages from us. */
	if (round->longest_search.to == 0 || round->longest_search.from >= first)
		round->unseen_misses += estimate_unseen(travel, round->misses - misses_before);
}

/*
 * Read what our hand has passed.
 */
static void
follow_ours(Watcher *watcher)
{
	Round	   *round = watcher->round;
	Travel		travel = watcher->ours.travel;
	uint64		first = first_readable(travel);
	uint64		misses_before = round->misses;

	read_stretch(watcher, first % NBuffers, travel.to - first);

	/*
	 * page_arrived() has counted the unseen pages by each buffer's
	 * generation.  If those may have wrapped around, estimate the pages
	 * instead.  Under probation a pass evicts only a small part of the pool,
	 * so many passes alone are no sign of that.
	 */
	if (travel.to - travel.from > (uint64) 2 * NUM_GENERATIONS * NBuffers &&
		(!round->probation || round->misses - misses_before > NBuffers / 4))
		round->unseen_misses = Max(round->unseen_misses,
								   estimate_unseen(travel, round->misses - misses_before));
}

/*
 * Begin a round: decide how far it follows each hand, and return what their
 * ticks have done to the usage counts.
 */
Ageing
csb_read_hands(Watcher *watcher, Round *round)
{
	uint32		switches = csb_probation_switches();
	uint64		server_travel;
	Ageing		ageing;

	advance(&watcher->server, csb_servers_hand(), false);
	advance(&watcher->ours, csb_our_hand(), true);
	ageing.server = watcher->server.travel;
	ageing.ours = watcher->ours.travel;
	ageing.probation = round->probation = switches % 2 == 1;
	ageing.policy_changed = switches != watcher->probation_switches;
	watcher->probation_switches = switches;

	round->hands = watcher->server.hand + watcher->ours.hand;
	round->ticks = (ageing.server.to - ageing.server.from) + (ageing.ours.to - ageing.ours.from);

	server_travel = watcher->server.hand - ageing.server.from;
	if (!watcher->has_patrolled || (server_travel == 0 && csb_inactive_reason() == NULL))
		watcher->server_passes = 0;
	else
		watcher->server_passes = server_travel / NBuffers + 1;

	return ageing;
}

/*
 * Follow the hands, and patrol at least so many buffers.  All new pages are
 * counted in *round.  Returns the sampled ones, in a list that is valid until
 * the next call.
 */
const ArrivalList *
csb_find_arrivals(Watcher *watcher, Round *round, int least_patrol)
{
	watcher->round = round;
	watcher->arrivals.count = 0;

	follow_server(watcher);
	follow_ours(watcher);

	if (watcher->empty_buffers > 0 || round->dropped > 0)
		least_patrol = Max(least_patrol, FREELIST_PATROL);
	watcher->patrol_position = read_stretch(watcher, watcher->patrol_position,
											Min(least_patrol, NBuffers));
	watcher->has_patrolled = true;

	return &watcher->arrivals;
}
