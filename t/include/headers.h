/*-------------------------------------------------------------------------
 *
 * headers.h
 *	  Set up the buffer headers that the sweep is to find.
 *
 * Apart from src/buffer.h, this is the only file that knows their bits.
 *
 *-------------------------------------------------------------------------
 */
#ifndef HEADERS_H
#define HEADERS_H

#include "buffer.h"

static inline int
state_pins(BufferState state)
{
	return BUF_STATE_GET_REFCOUNT(state);
}

static inline BufferState
state_with_pins(BufferState state, int pins)
{
	return state + (BufferState) (pins - state_pins(state)) * BUF_REFCOUNT_ONE;
}

static inline BufferState
state_with_dirty(BufferState state, bool dirty)
{
	return dirty ? state | BM_DIRTY : state & ~BM_DIRTY;
}

/* Make a descriptor in private memory hold a page, or none if tag is NULL. */
static inline void
buffer_stage(BufferDesc *buf, const PageTag *tag, int usage, int pins)
{
	if (tag != NULL)
		memcpy(&buf->tag, tag, sizeof(PageTag));
	buf->state.value = state_with_pins(state_with_usage(tag ? BM_TAG_VALID : 0, usage), pins);
}

static inline BufferState
buffer_lock(BufferDesc *buf)
{
	return LockBufHdr(buf);
}

/*
 * Unlock a header, making the changes that turn one state into the other.
 * From 19 on they are added, which keeps what others have changed meanwhile.
 */
static inline void
buffer_unlock_as(BufferDesc *buf, BufferState from, BufferState to)
{
	Assert(state_is_locked(from) && state_is_locked(to));
#if PG_VERSION_NUM >= 190000
	pg_atomic_fetch_add_u64(&buf->state, (int64) (to - from - BM_LOCKED));
#else
	UnlockBufHdr(buf, to);
#endif
}

/* Let go of a victim that had the given state, leaving it a usage count. */
static inline void
buffer_give_back(BufferDesc *buf, BufferState state, int usage)
{
#if PG_VERSION_NUM >= 190000
	while (state_usage(state) != usage &&
		   (state_is_locked(state) || !buffer_try_set_usage(buf, state, usage)))
		state = buffer_wait_unlocked(buf);
	ReleaseBuffer(BufferDescriptorGetBuffer(buf));
#else
	buffer_unlock_as(buf, state, state_with_usage(state, usage));
#endif
}

#if PG_VERSION_NUM >= 190000
/* Drop a reference count as the server does, heedless of the header's lock. */
static inline void
buffer_drop_pin(BufferDesc *buf)
{
	pg_atomic_fetch_sub_u64(&buf->state, BUF_REFCOUNT_ONE);
}
#endif

#endif							/* HEADERS_H */
