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
		uint32		state = old & BUF_FLAG_MASK;

		if (picture[i] >= 'a')
			state += BUF_REFCOUNT_ONE + (picture[i] - 'a') * BUF_USAGECOUNT_ONE;
		else
			state += (picture[i] - '0') * BUF_USAGECOUNT_ONE;
		UnlockBufHdr(buf, state);

		picture[i] = (BUF_STATE_GET_REFCOUNT(old) ? 'a' : '0') + BUF_STATE_GET_USAGECOUNT(old);
	}
	PG_RETURN_TEXT_P(cstring_to_text(picture));
}
