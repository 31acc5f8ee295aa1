/*-------------------------------------------------------------------------
 *
 * faulty_sweep.c
 *	  A rival for the hook, which returns bad victims on request.
 *
 * For tests only.  Until faulty_sweep.returns is set, it leaves the work to
 * the server's own sweep.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/buf_internals.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

static char *returns;
static bool enabled;

static BufferDesc *
find_bad_victim(void)
{
	BufferDesc *buf = GetBufferDescriptor(NBuffers - 1);

	enabled = false;
	if (strcmp(returns, "pinned") == 0)
		pg_atomic_write_u32(&buf->state, LockBufHdr(buf) + BUF_REFCOUNT_ONE);
	return buf;
}

static int
report_nothing(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	return buf_id;
}

static void
assign_returns(const char *newval, void *extra)
{
	enabled = newval[0] != '\0';
}

void
_PG_init(void)
{
	static const BufferSweepRoutine routine = {
		.name = "faulty_sweep",
		.enabled = &enabled,
		.find_victim = find_bad_victim,
		.report_progress = report_nothing,
	};
	const char *refusal = StrategyRegisterSweep(BUFFER_SWEEP_API_VERSION, &routine);

	if (refusal != NULL)
		elog(WARNING, "faulty_sweep is refused: %s", refusal);

	DefineCustomStringVariable("faulty_sweep.returns",
							   "Makes the next victim \"pinned\" or \"unlocked\".",
							   NULL, &returns, "", PGC_SUSET, 0,
							   NULL, assign_returns, NULL);
}
