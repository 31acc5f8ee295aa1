/*-------------------------------------------------------------------------
 *
 * clock.h
 *	  Where the server's hand and ours are, and which of them is in use.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_CLOCK_H
#define CSB_CLOCK_H

#include "compat.h"
#include "datatype/timestamp.h"
#include "port/atomics.h"

#define CLOCK_SHMEM_NAME "clocksweep_batch clock"

/* Starts a struct member on a cache line of its own */
#define NEW_CACHE_LINE pg_attribute_aligned(PG_CACHE_LINE_SIZE)

/* A search of more ticks than this is a stall. */
#define STALL_TICKS		100000

/* The longest searches of either sweep */
typedef struct SearchRecord
{
	uint64		longest;		/* in ticks */
	uint64		stalls;
	TimestampTz last_stall;		/* valid if there are any */
	TimestampTz since;
} SearchRecord;

typedef struct ClockShared
{
	/*
	 * The ticks that have been claimed, changed only by atomic adds.  At 10^9
	 * a second, the count would wrap after 584 years.
	 */
	pg_atomic_uint64 hand;

	/*
	 * Only the postmaster writes these two.  The server reads "enabled" at
	 * every allocation, so it must not share a cache line with the hand.
	 */
	NEW_CACHE_LINE volatile bool enabled;
	pg_atomic_uint32 switches;	/* changes of "enabled"; odd when it is on */
} ClockShared;

/* Where our sweep has no shared memory, this is a hand that never moves. */
extern CSB_LOCAL ClockShared *csb_clock;

/* What a tick takes on this machine; measured if the library is preloaded */
extern double csb_tick_ms;

extern void csb_measure_tick(void);
extern void csb_request_clock(void);
extern void csb_create_clock(void);
extern void csb_request_tick_count(void);
extern void csb_attach_tick_count(void);
extern void csb_switch_hands(bool use_ours);
extern uint64 csb_our_hand(void);
extern uint64 csb_servers_hand(void);
extern uint64 csb_total_ticks(void);
extern int	csb_report_hand(int buf_id, uint32 *complete_passes);

#endif							/* CSB_CLOCK_H */
