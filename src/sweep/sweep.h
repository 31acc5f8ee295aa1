/*-------------------------------------------------------------------------
 *
 * sweep.h
 *	  What the rest of the library may know of the batched sweep.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SWEEP_H
#define CSB_SWEEP_H

#include "buffer.h"
#include "clock.h"
#include "lib/stringinfo.h"
#include "policy/looks.h"

StaticAssertDecl(MAX_USAGE == BM_MAX_USAGE_COUNT, "policy/ must agree with the server");

/*
 * What our sweep has done to a buffer.  It keeps this up only for the advisor.
 * Both counts wrap around.
 */
#define NUM_GENERATIONS 8
#define REMOVED_WRAPS_AT 32

typedef struct SweepMark
{
	/* How often it has taken the buffer; a ring's reuse does not count. */
	uint8		generation:3;

	/* How much probation has taken off the usage count since the last time */
	uint8		removed:5;
} SweepMark;

/* One for each buffer, or NULL unless we have both a sweep and an advisor */
extern CSB_LOCAL volatile SweepMark *csb_marks;

static inline SweepMark
mark_of(int buf_id)
{
	SweepMark	mark = {0};

	if (csb_marks != NULL)
		mark = csb_marks[buf_id];
	return mark;
}

static inline PageId
page_id(PageTag tag)
{
	PageId		page = {hash_fork(tag) >> 32, tag.block};

	return page;
}

/* All but the last are columns of two views, in this order. */
typedef enum SweepCounter
{
	COUNT_ALLOCATIONS,
	COUNT_TICKS,
	COUNT_CLAIMS,
	COUNT_ADOPTIONS,
	COUNT_LONG_SWEEPS,
	COUNT_ALL_PINNED_SCANS,
	COUNT_BOUNDED_SWEEPS,
} SweepCounter;

#define NUM_COUNTERS (COUNT_BOUNDED_SWEEPS + 1)

/* A private copy of one process's slot */
typedef struct SlotSnapshot
{
	/* The ticks that wait in the slot, whether or not it has an owner */
	int			held;
	int			abandoned;
	uint64		first_waiting;	/* valid if there are any */

	/* The owner, or 0, in which case the remaining fields are not valid */
	int			pid;
	BackendType backend_type;
	int			limit;
	int			last_claim_size;	/* 0 if it has not claimed yet */
	uint64		last_claim_start;
	uint64		counters[NUM_COUNTERS]; /* since it came, or the last reset */
} SlotSnapshot;

/* A private copy of the whole sweep's state */
typedef struct SweepSnapshot
{
	uint64		hand;
	uint64		counters[NUM_COUNTERS]; /* of all processes, since the reset */
	SearchRecord searches;		/* whose "since" is the time of that reset */
	int			num_slots;
	SlotSnapshot slots[FLEXIBLE_ARRAY_MEMBER];
} SweepSnapshot;

/*
 * Whether our sweep is registered and has its shared memory, which is settled
 * at start-up.  Code that the server or a user calls asks this first; the
 * functions that use that memory do not ask again.
 */
extern bool csb_have_sweep;

/* activity.c */
extern void csb_set_refusal(const char *reason);
extern bool csb_sweep_registered(void);
extern const char *csb_inactive_reason(void);

/* mapping.c */
extern void csb_plan_mapping(void);

/* marks.c */
extern void csb_request_marks(void);
extern void csb_create_marks(void);

/* probation.c */
extern void csb_request_probation(void);
extern void csb_create_probation(void);
extern void csb_switch_probation(bool wanted);
extern uint32 csb_probation_switches(void);
extern bool csb_probation_in_use(void);
extern double csb_probation_turnover(void);
extern int	csb_count_proven(void);
extern void csb_note_ring_scan(PageTag tag);

/* ranges.c */
extern void csb_abandon_batch(void);
extern void csb_set_batch_size(int batch_size);

/* search.c */
extern BufferDesc *csb_find_victim(void);
extern void csb_bound_is_changing(void);

/* sizing.c */
extern int	csb_automatic_limit(int cpus, int numa_nodes, int buffers,
								int max_backends);
extern int	csb_limit(int batch_size, StringInfo reason);

/* slots.c */
extern void csb_request_slots(void);
extern void csb_create_slots(void);

/* statistics.c */
extern uint32 csb_take_allocations(uint32 most);
extern SweepSnapshot *csb_take_snapshot(void);
extern void csb_reset_counters(void);

#endif							/* CSB_SWEEP_H */
