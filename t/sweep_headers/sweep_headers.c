/*-------------------------------------------------------------------------
 *
 * sweep_headers.c
 *	  Set and read all buffer headers, to see exactly what a sweep did to them.
 *
 * For tests only.  A picture of the pool has a character for each buffer: its
 * usage count from '0' up, or from 'a' up if it is pinned.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/buf_internals.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

/* Unlock a header, leaving it as a character of a picture says. */
static void
unlock_as(BufferDesc *buf, char look)
{
	uint32		state = pg_atomic_read_u32(&buf->state) & BUF_FLAG_MASK;

	if (look >= 'a')
		state += BUF_REFCOUNT_ONE + (look - 'a') * BUF_USAGECOUNT_ONE;
	else
		state += (look - '0') * BUF_USAGECOUNT_ONE;
	UnlockBufHdr(buf, state);
}

/*
 * Make the pool look like a picture, and return how it looked before.  No
 * buffer may have a real pin, for the reference counts are overwritten.
 */
PG_FUNCTION_INFO_V1(swap_headers);
Datum
swap_headers(PG_FUNCTION_ARGS)
{
	char	   *picture = text_to_cstring(PG_GETARG_TEXT_PP(0));

	if (strlen(picture) != NBuffers || strspn(picture, "012345abcdef") != NBuffers)
		elog(ERROR, "invalid picture of %d buffers", NBuffers);

	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor(i);
		uint32		old = LockBufHdr(buf);

		unlock_as(buf, picture[i]);
		picture[i] = (BUF_STATE_GET_REFCOUNT(old) ? 'a' : '0') + BUF_STATE_GET_USAGECOUNT(old);
	}
	PG_RETURN_TEXT_P(cstring_to_text(picture));
}

/* Lock the header of a buffer, by its number, until unlock_header(). */
PG_FUNCTION_INFO_V1(lock_header);
Datum
lock_header(PG_FUNCTION_ARGS)
{
	LockBufHdr(GetBufferDescriptor(PG_GETARG_INT32(0) - 1));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(unlock_header);
Datum
unlock_header(PG_FUNCTION_ARGS)
{
	unlock_as(GetBufferDescriptor(PG_GETARG_INT32(0) - 1), PG_GETARG_CHAR(1));
	PG_RETURN_VOID();
}
