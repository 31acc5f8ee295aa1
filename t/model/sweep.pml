/*
 * sweep.pml
 *	  How ticks change hands in src/sweep.c.
 *
 * Processes take a slot, claim ticks, walk some, publish the rest, take it
 * back or adopt another's, and exit, leaving the slot to a successor.  In
 * every state, each tick that the hand has given out must be in exactly one
 * place: walked once, held by a process, or published in a slot.
 *
 * Each step makes at most one access to shared memory.  The model allows more
 * than the code does: any size of claim, and adoption from any slot at any
 * time.  Spin's memory is sequentially consistent; src/shared.h says why the
 * protocol needs no barriers on CPUs where it is not.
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

/* As in src/range.h, except that an empty range is always 0 */
#define RANGE(end, length)	((end) * 4 + (length))
#define LENGTH(range)		((range) % 4)
#define START(range)		((range) / 4 - LENGTH(range))
#define HAS(range, tick)	(START(range) <= (tick) && (tick) < (range) / 4)

byte		hand;
byte		abandoned[SLOTS];
bool		owned[SLOTS];

/* Private to each process, but the invariant has to see it */
byte		held[PROCESSES];
#define mine held[_pid]

byte		walked[TICKS];

/* Scratch variables, used only within a d_step */
hidden byte t, i, places;

/* Ends each step that moves ticks. */
inline check()
{
	for (t : 0 .. TICKS - 1) {
		places = walked[t];
		for (i : 0 .. PROCESSES - 1) {
			places = places + HAS(held[i], t)
		}
		for (i : 0 .. SLOTS - 1) {
			places = places + HAS(abandoned[i], t)
		}
		assert(places == (t < hand))
	}
	skip						/* a d_step cannot end in a loop */
}

/* An atomic add */
inline claim(size)
{
	d_step {
		hand + size <= TICKS;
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
		abandoned[slot] = mine;
		mine = 0;
		check()
	}
}

/* An exchange */
inline take_back()
{
#ifdef TAKE_BACK_IN_TWO_STEPS
	seen = abandoned[slot];
	d_step { abandoned[slot] = 0; mine = seen; seen = 0; check() }
#else
	d_step { mine = abandoned[slot]; abandoned[slot] = 0; check() }
#endif
}

/* A plain read, and later a compare-and-swap */
inline adopt()
{
	atomic { select (other : 0 .. SLOTS - 1); seen = abandoned[other] }
	d_step {
		if
#ifdef ADOPT_IN_TWO_STEPS
		:: seen != 0 ->
#else
		:: seen != 0 && abandoned[other] == seen ->
#endif
			abandoned[other] = 0;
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
#ifdef NO_INHERITANCE
	goto look_elsewhere;
#endif

running:
	do
	:: walk()
	:: publish()
	:: atomic { mine == 0 -> owned[slot] = false; slot = 0 }; goto attach
	:: mine == 0 && abandoned[slot] == 0 -> break
	:: mine == 0 && abandoned[slot] != 0 ->
		take_back();
		if
		:: mine == 0 -> break
		:: else
		fi
	od;

look_elsewhere:
	do
	:: mine == 0 -> adopt()
	:: mine != 0 -> goto running
	:: mine == 0 -> break
	od;
	if
	:: claim(1)
	:: claim(2)
	:: claim(MAX_CLAIM)
	:: hand == TICKS			/* the model has run out of ticks */
	fi;
	goto running
}
