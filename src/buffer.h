/*-------------------------------------------------------------------------
 *
 * buffer.h
 *	  All that we know about a buffer descriptor.
 *
 * No other file of the library knows the bits of a descriptor's state or its
 * tag, so this is the one to check when a new major version changes them.
 *
 * We change a state only by compare-and-swap, and only while the header is
 * unlocked.  Up to PostgreSQL 18, unlocking a header is a plain store, which
 * would undo a swap made under the lock.  From 19 on, pins are released even
 * while the header is locked, so a plain store of ours would undo those.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_BUFFER_H
#define CSB_BUFFER_H

#include "compat.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 190000
typedef uint64 BufferState;
#define state_atomic_read pg_atomic_read_u64
#define state_atomic_swap pg_atomic_compare_exchange_u64
#else
typedef uint32 BufferState;
#define state_atomic_read pg_atomic_read_u32
#define state_atomic_swap pg_atomic_compare_exchange_u32
#endif

/* A buffer tag as plain words: four name a relation's fork, the last a block. */
typedef struct PageTag
{
	uint32		fork[4];
	uint32		block;
} PageTag;

/* The first three of those words, which all forks of a relation share */
typedef struct RelationFile
{
	Oid			tablespace;
	Oid			database;		/* invalid for a shared catalog */
	Oid			filenode;
} RelationFile;

StaticAssertDecl(sizeof(((BufferDesc *) NULL)->state.value) == sizeof(BufferState),
				 "unexpected width of buffer states");
StaticAssertDecl(BUF_USAGECOUNT_MASK / BUF_USAGECOUNT_ONE >= BM_MAX_USAGE_COUNT &&
				 BM_MAX_USAGE_COUNT == 5,
				 "unexpected range of usage counts");
StaticAssertDecl(sizeof(PageTag) == sizeof(BufferTag) &&
				 sizeof(RelationFile) == offsetof(BufferTag, forkNum) &&
				 offsetof(PageTag, block) == offsetof(BufferTag, blockNum),
				 "unexpected layout of buffer tags");

static inline bool
state_is_pinned(BufferState state)
{
	return BUF_STATE_GET_REFCOUNT(state) != 0;
}

static inline bool
state_is_locked(BufferState state)
{
	return (state & BM_LOCKED) != 0;
}

static inline bool
state_is_dirty(BufferState state)
{
	return (state & BM_DIRTY) != 0;
}

/* Does writing the page have to wait for its WAL? */
static inline bool
state_is_permanent(BufferState state)
{
	return (state & BM_PERMANENT) != 0;
}

static inline bool
state_has_page(BufferState state)
{
	return (state & BM_TAG_VALID) != 0;
}

static inline int
state_usage(BufferState state)
{
	return BUF_STATE_GET_USAGECOUNT(state);
}

static inline BufferState
state_with_usage(BufferState state, int usage)
{
	return state + (BufferState) (usage - state_usage(state)) * BUF_USAGECOUNT_ONE;
}

static inline int
buffer_index(const BufferDesc *buf)
{
	return buf->buf_id;
}

/* Read a buffer's state without waiting.  Its header may be locked. */
static inline BufferState
buffer_state(BufferDesc *buf)
{
	return state_atomic_read(&buf->state);
}

/* Wait until a buffer's header is unlocked, and return its state then. */
static inline BufferState
buffer_wait_unlocked(BufferDesc *buf)
{
#if PG_VERSION_NUM >= 190000
	return WaitBufHdrUnlocked(buf);
#else
	/* These versions keep WaitBufHdrUnlocked() private to bufmgr.c. */
	BufferState state = LockBufHdr(buf);

	UnlockBufHdr(buf, state);
	return state & ~BM_LOCKED;
#endif
}

/*
 * Set a buffer's usage count, provided that its state is still the given one,
 * which must be unlocked.  Returns whether it was.
 */
static inline bool
buffer_try_set_usage(BufferDesc *buf, BufferState state, int usage)
{
	Assert(!state_is_locked(state));
	CSB_INJECTION_POINT("clocksweep-set-usage");
	return state_atomic_swap(&buf->state, &state, state_with_usage(state, usage));
}

/*
 * Make a buffer our victim, provided that its state is still the given one,
 * which must be unlocked and unpinned.  Returns whether it was.
 *
 * The server wants a victim with its header locked up to 18, and pinned from
 * 19 on.  Either keeps the buffer's tag from changing.
 */
static inline bool
buffer_try_take(BufferDesc *buf, BufferState state)
{
	Assert(!state_is_locked(state) && !state_is_pinned(state));
	CSB_INJECTION_POINT("clocksweep-take");
#if PG_VERSION_NUM >= 190000
	if (!state_atomic_swap(&buf->state, &state, state + BUF_REFCOUNT_ONE))
		return false;
	TrackNewBufferPin(BufferDescriptorGetBuffer(buf));
	return true;
#else
	return state_atomic_swap(&buf->state, &state, state | BM_LOCKED);
#endif
}

/* Start to fetch a descriptor that we expect to change soon. */
static inline void
buffer_prefetch(BufferDesc *buf)
{
	__builtin_prefetch(&buf->state, 1);
}

/*
 * Read the first and the last byte of a buffer's page, only so that the kernel
 * maps them.  That needs no pin, but a server that was built for Valgrind would
 * report it, so there we do nothing.
 */
static inline void
buffer_touch_page(BufferDesc *buf)
{
#ifndef USE_VALGRIND
	const volatile char *page = BufferBlocks + buffer_index(buf) * (Size) BLCKSZ;

	(void) page[0];
	(void) page[BLCKSZ - 1];
#endif
}

/*
 * Read the LSN of a buffer's page with no pin, so that it is only a hint.  A
 * server that was built for Valgrind would report that, so there we return 0.
 */
static inline XLogRecPtr
buffer_peek_lsn(BufferDesc *buf)
{
#ifdef USE_VALGRIND
	return InvalidXLogRecPtr;
#else
	return PageGetLSN(BufferBlocks + buffer_index(buf) * (Size) BLCKSZ);
#endif
}

/* Return the descriptor that comes so many after the given one. */
static inline BufferDesc *
buffer_after(BufferDesc *buf, Size distance)
{
	return &((BufferDescPadded *) buf)[distance].bufferdesc;
}

/*
 * Copy a buffer's tag.  Unless the caller has locked or pinned the buffer, the
 * copy can be a mixture of two tags, and is fit only for statistics.
 */
static inline PageTag
buffer_tag(BufferDesc *buf)
{
	PageTag		tag;

	memcpy(&tag, &buf->tag, sizeof(tag));
	return tag;
}

/* Return the tag of a relation's first page. */
static inline PageTag
main_fork_tag(Relation relation)
{
	PageTag		tag = {{0, 0, 0, MAIN_FORKNUM}, 0};

#if PG_VERSION_NUM >= 160000
	memcpy(&tag, &relation->rd_locator, sizeof(RelationFile));
#else
	memcpy(&tag, &relation->rd_node, sizeof(RelationFile));
#endif
	return tag;
}

/*
 * Hash the part of a tag that names a relation's fork.  The factors are from
 * the square roots of 2, 3, 11 and 7, so that small differences between two
 * tags do not cancel out.
 */
static inline uint64
hash_fork(PageTag tag)
{
	return tag.fork[0] * UINT64CONST(0x6A09E667F3BCC909) +
		tag.fork[1] * UINT64CONST(0xBB67AE8584CAA73B) +
		tag.fork[2] * UINT64CONST(0x510E527FADE682D1) +
		tag.fork[3] * UINT64CONST(0xA54FF53A5F1D36F1);
}

static inline RelationFile
relation_of(PageTag tag)
{
	RelationFile file = {tag.fork[0], tag.fork[1], tag.fork[2]};

	return file;
}

/* Only the high bits of this hash are good. */
static inline uint64
hash_relation(RelationFile file)
{
	PageTag		tag = {{file.tablespace, file.database, file.filenode, 0}, 0};

	return hash_fork(tag);
}

/*
 * Hash a whole tag.  Consecutive blocks are the golden ratio apart, so any
 * interval of hash values gets almost exactly its share of any run of blocks,
 * where a random hash would be some percent off.  Only the high bits are good.
 */
static inline uint64
hash_page(PageTag tag)
{
	return hash_fork(tag) + tag.block * UINT64CONST(0x9E3779B97F4A7C15);
}

/*
 * Find the stretch of shared memory that holds the pool.  The descriptors are
 * at *start, and the pages follow from *blocks to *end.
 */
static inline void
buffer_pool_extent(char **start, char **blocks, char **end)
{
	*start = (char *) BufferDescriptors;
	*blocks = BufferBlocks;
	*end = BufferBlocks + NBuffers * (Size) BLCKSZ;
	Assert(*start < *blocks);
}

#endif							/* CSB_BUFFER_H */
