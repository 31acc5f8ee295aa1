/*-------------------------------------------------------------------------
 *
 * watcher.c
 *	  See which pages are used, by following the hands.
 *
 * A new page appears just behind the hand that chose its buffer.  We keep a
 * hash of each buffer's tag, and read the descriptors that a hand has passed:
 * a changed hash is a miss.  An unchanged one has been used as often as its
 * usage count is higher than the tick would have left it.  We follow both
 * hands all the time, so we need not know when the sweeps are switched.
 *
 * A page outlasts the hand's next pass, so one that arrives behind us, from a
 * batch that was walked late, is only seen late.  While the freelist lasts no
 * hand moves, and we patrol the pool instead.
 *
 * Tags are read without the header lock.  One that is torn, or cleared for a
 * moment, can cost a sample; we only ever hash it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "buffer.h"
#include "clock.h"
#include "common/hashfn.h"

/* The most descriptors to read for one hand, or on patrol, in a poll */
#define READS_PER_POLL	65536

/* Polls should come about this many ticks apart. */
#define TICKS_PER_POLL	Min(NBuffers / 6, READS_PER_POLL / 4)

/*
 * What we keep of a buffer: a hash of its tag, shifted to make room for these
 * flags and its usage count, or 0 if it is empty.  The count is not of the key.
 */
#define SEEN_USAGE		0x07
#define SEEN_VALID		0x08
#define SEEN_SAMPLED	0x10
#define SEEN_HASH_SHIFT 5
#define KEY_OF(seen)	((seen) & ~SEEN_USAGE)

StaticAssertDecl(BM_MAX_USAGE_COUNT <= SEEN_USAGE, "usage counts must fit");

typedef struct Follower
{
	uint64		(*read_hand) (void);
	uint64		next;			/* first tick that we have not read */
	uint64		polled;			/* the hand at the last poll */

	/* For the length of searches */
	uint64		unchanged;		/* descriptors in a row */
	uint64		blind_until;	/* we may have read these ticks' victims early */
} Follower;

static Follower server = {.read_hand = csb_servers_hand};
static Follower ours = {.read_hand = csb_our_hand};
static Estimator *estimator;
static uint32 *seen;
static uint64 sample_limit;
static int	patrol_position;

/*
 * The tag's last word is the block number.  Stepping through a file by the
 * golden ratio gives the sample its exact share of any run of blocks, where
 * chance would be some percent off.  The other factors are from the square
 * roots of 2, 3, 11 and 7, so that no small differences cancel out.
 * The key is hashed again, or those of a large pool's sample would be few
 * enough to collide.
 */
static inline uint32
look_at(int buf_id)
{
	BufferDesc *buf = GetBufferDescriptor(buf_id);
	BufferState state = buffer_state(buf);
	uint64		hash;

	if (!state_has_page(state))
		return 0;

	hash = hash_page(buffer_tag(buf));
	return murmurhash32((uint32) (hash ^ hash >> 32)) << SEEN_HASH_SHIFT |
		(hash >> 32 < sample_limit ? SEEN_SAMPLED : 0) |
		SEEN_VALID | state_usage(state);
}

/*
 * Account for what has happened to a buffer since we last read it, which may
 * include a tick.  Returns whether it has another page.
 */
static inline bool
read_buffer(int buf_id, bool ticked, Tally *tally)
{
	uint32		old = seen[buf_id];
	uint32		now = look_at(buf_id);
	int			usage = now & SEEN_USAGE;

	seen[buf_id] = now;
	if (KEY_OF(now) == KEY_OF(old))
	{
		int			hits = usage + ticked - (int) (old & SEEN_USAGE);

		if ((now & SEEN_SAMPLED) && hits > 0)
			csb_page_used(estimator, KEY_OF(now), hits);
		return false;
	}

	if (now & SEEN_SAMPLED)
	{
		int			pools = csb_page_used(estimator, KEY_OF(now), Max(usage, 1));

		tally->misses++;
		tally->early_misses += pools == 0 && csb_still_learning(estimator);
		for (int i = 0; i < NUM_FACTORS; i++)
			tally->avoidable[i] += (pools >> i) & 1;
	}
	else if (now == 0 && (old & SEEN_SAMPLED))
		csb_page_dropped(estimator, KEY_OF(old));
	return true;
}

/*
 * Read what a hand has passed.  Returns the ticks since the last poll, plus
 * those that have to wait for the next.
 */
static uint64
follow(Follower *follower, Tally *tally)
{
	uint64		hand = follower->read_hand();
	uint64		end = follower->polled;
	uint64		first;
	uint64		travel;

	/* The server's count can wrap. */
	if (hand < follower->polled)
		end = follower->next = follower->polled = follower->blind_until = hand;
	travel = hand - follower->polled;
	follower->polled = hand;

	/*
	 * Give the latest victims a poll's time to be replaced, if we can spare
	 * it.
	 */
	if (hand - follower->next > NBuffers / 2)
		end = hand;

	/* Of more than a pass, read the last.  That shows the pages of two. */
	if (hand - follower->next > NBuffers)
	{
		uint64		skipped = hand - NBuffers - follower->next;

		tally->ticks_followed += Min(skipped, NBuffers);
		tally->ticks_missed += skipped - Min(skipped, NBuffers);
		follower->next = hand - NBuffers;
		follower->unchanged = 0;
	}

	first = follower->next;
	follower->next = Min(end, first + READS_PER_POLL);
	tally->ticks_followed += follower->next - first;

	for (uint64 tick = first, buf_id = first % NBuffers; tick < follower->next; tick++)
	{
		if (read_buffer(buf_id, true, tally) || tick < follower->blind_until)
			follower->unchanged = 0;
		else
			follower->unchanged++;

		/* A search ends with its victim, hence one more. */
		if (follower == &server)
			tally->longest_sweep = Max(tally->longest_sweep, follower->unchanged + 1);
		if (++buf_id == NBuffers)
			buf_id = 0;
	}

	/* Has it come round to what we were reading? */
	if (follower->next > first && (hand = follower->read_hand()) > first + NBuffers)
		follower->blind_until = hand;

	return travel + (end - follower->next);
}

/*
 * Read so many buffers, wherever the hands are, and return how many changed.
 */
static int
patrol(int count, Tally *tally)
{
	int			changed = 0;

	while (count-- > 0)
	{
		changed += read_buffer(patrol_position, false, tally);
		if (++patrol_position == NBuffers)
			patrol_position = 0;
	}
	server.blind_until = csb_servers_hand();

	return changed;
}

/*
 * Catch up with the whole pool, counting nothing, and follow the hands from
 * here.  Returns the ticks that they had given out.
 */
uint64
csb_read_whole_pool(void)
{
	Tally		ignored = {0};

	if (seen == NULL)
	{
		seen = palloc_extended(NBuffers * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
		estimator = csb_create_estimator(SAMPLE_SIZE);
		sample_limit = ((uint64) SAMPLE_SIZE << 32) / NBuffers;
	}

	server.next = server.polled = csb_servers_hand();
	server.unchanged = 0;
	ours.next = ours.polled = csb_our_hand();
	for (int left = NBuffers; left > 0; left -= READS_PER_POLL)
	{
		patrol(Min(left, READS_PER_POLL), &ignored);
		csb_advisor_interrupts();
	}
	return server.next + ours.next;
}

/*
 * Add what has happened since the last poll to the tally.  Returns how much
 * that was, as a multiple of what one poll should find.
 */
double
csb_poll_pool(Tally *tally)
{
	uint64		activity = follow(&server, tally);
	uint64		our_next = ours.next;

	activity += follow(&ours, tally);

	/* Around a switch, we may have read the server's victims from there. */
	if (ours.next != our_next)
		server.blind_until = csb_servers_hand();

	if (activity == 0)
		activity = patrol(Min(NBuffers, READS_PER_POLL), tally);

	return (double) activity / TICKS_PER_POLL;
}
