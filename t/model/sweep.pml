/*
 * sweep.pml
 *	  How ticks change hands in src/sweep/ranges.c.
 *
 * Processes take a slot and search: they take back what they left there, adopt
 * another's range or claim one, walk some ticks, and leave the rest waiting.
 * Between searches they can exit, leaving the slot to a successor.  In every
 * state, each tick that the hand has given out must be in exactly one place:
 * walked once, in a search, or waiting in a slot.
 *
 * Each step makes at most one access to shared memory.  The model allows more
 * than the code does: any size of claim, and adoption from any slot at any
 * time, so "held" and "abandoned" are alike to it.  A search that goes tick by
 * tick is a claim of 1 and a walk, over and over.  Spin's memory is
 * sequentially consistent; src/sweep/slots.h says why the protocol needs no
 * barriers on CPUs where it is not.
 *
 * must pass: -DSLOTS=3
 * must pass: -DSLOTS=2
 * must fail with "assertion violated": -DSLOTS=3 -DTAKE_BACK_IN_TWO_STEPS
 * must fail with "assertion violated": -DSLOTS=3 -DADOPT_IN_TWO_STEPS
 * must fail with "assertion violated": -DSLOTS=2 -DNO_INHERITANCE
 */

#define PROCESSES	3
#define TICKS		6
#define MAX_CLAIM	3

/* As in src/sweep/tick_range.h, except that an empty range is always 0 */
#define RANGE(end, length)	((end) * 4 + (length))
#define LENGTH(range)		((range) % 4)
#define START(range)		((range) / 4 - LENGTH(range))
#define HAS(range, tick)	(START(range) <= (tick) && (tick) < (range) / 4)

byte		hand;
byte		waiting[SLOTS];
bool		owned[SLOTS];

/* Private to each process, but the invariant has to see it */
byte		searching[PROCESSES];
#define mine searching[_pid]

byte		walked[TICKS];

/* Scratch variables, used only within a d_step */
hidden byte t, i, places;

/* Ends each step that moves ticks. */
inline check()
{
	for (t : 0 .. TICKS - 1) {
		places = walked[t];
		for (i : 0 .. PROCESSES - 1) {
			places = places + HAS(searching[i], t)
		}
		for (i : 0 .. SLOTS - 1) {
			places = places + HAS(waiting[i], t)
		}
		assert(places == (t < hand))
	}
	skip						/* a d_step cannot end in a loop */
}

/* An atomic add */
inline claim(size)
{
	d_step {
		mine == 0 && hand + size <= TICKS;
		hand = hand + size;
		mine = RANGE(hand, size);
		check()
	}
}

inline walk()
{
	d_step {
		mine != 0;
		walked[START(mine)]++;
		mine = (LENGTH(mine) > 1 -> mine - 1 : 0);
		check()
	}
}

/* A plain store */
inline publish()
{
	d_step {
		mine != 0;
		waiting[slot] = mine;
		left = mine;
		mine = 0;
		check()
	}
}

/* An exchange, after which the owner goes by its own copy of the range */
inline take_back()
{
#ifdef TAKE_BACK_IN_TWO_STEPS
	seen = waiting[slot];
	d_step { waiting[slot] = 0; mine = (seen != 0 -> left : 0); seen = 0; left = 0; check() }
#else
	d_step { mine = (waiting[slot] != 0 -> left : 0); waiting[slot] = 0; left = 0; check() }
#endif
}

/* A plain read, and later a compare-and-swap */
inline adopt()
{
	atomic { select (other : 0 .. SLOTS - 1); seen = waiting[other] }
	d_step {
		if
#ifdef ADOPT_IN_TWO_STEPS
		:: seen != 0 ->
#else
		:: seen != 0 && waiting[other] == seen ->
#endif
			waiting[other] = 0;
			mine = seen
		:: else
		fi;
		seen = 0;
		other = 0;
		check()
	}
}

active [PROCESSES] proctype sweeper()
{
	byte		slot, other, seen;
	byte		left;			/* what we last knew to wait in our slot */

	/* The server hands out a free PGPROC, and so a slot, under a spinlock. */
attach:
	atomic {
		if
		:: !owned[0] -> slot = 0
		:: !owned[1] -> slot = 1
#if SLOTS > 2
		:: !owned[2] -> slot = 2
#endif
		fi;
		owned[slot] = true
	}
#ifndef NO_INHERITANCE
	left = waiting[slot];
#endif

between_searches:
	if
	:: atomic { owned[slot] = false; slot = 0; left = 0 }; goto attach
	:: left != 0 -> take_back()
	:: left == 0
	fi;

searching_on:
	do
	:: mine == 0 -> adopt()
	:: claim(1)
	:: claim(2)
	:: claim(MAX_CLAIM)
	:: mine != 0 -> break
	od;
	if
	:: walk()
	:: skip						/* a survey can end a search before its next tick */
	fi;
	if
	:: goto searching_on
	:: mine == 0
	:: publish()
	fi;
	goto between_searches
}
