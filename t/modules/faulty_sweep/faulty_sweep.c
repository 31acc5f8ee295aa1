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
#include "pool.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

static char *returns;
static bool enabled;

/*
 * The settings are:
 *
 * "untaken": a buffer that we have neither locked nor pinned.
 * "pinned": an empty buffer that we have taken, but another process has pinned.
 * "wanted": the same with a buffer that holds a page.  From 19 on that is no
 * fault, since a victim's pin does not keep others from looking its page up.
 */
static BufferDesc *
find_bad_victim(void)
{
	bool		with_page = strcmp(returns, "wanted") == 0;
	BufferDesc *buf;
	int			buf_id = NBuffers;

	enabled = false;
	do
	{
		if (--buf_id < 0)
			return NULL;
		buf = GetBufferDescriptor(buf_id);
	} while (state_is_pinned(buffer_state(buf)) ||
			 state_has_page(buffer_state(buf)) != with_page);

	if (strcmp(returns, "untaken") == 0)
		return buf;

#if PG_VERSION_NUM >= 190000
	add_pins(buf, 2);
	TrackNewBufferPin(BufferDescriptorGetBuffer(buf));
#else
	add_pins(buf, 1);
	buffer_lock(buf);
#endif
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
							   "Makes the next victim \"untaken\", \"pinned\" or \"wanted\".",
							   NULL, &returns, "", PGC_SUSET, 0,
							   NULL, assign_returns, NULL);
}
