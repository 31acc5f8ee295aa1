/*-------------------------------------------------------------------------
 *
 * hook_api.h
 *	  Our own declaration of the hook that patches/ adds to the server.
 *
 * With it we compile against stock headers, and the same file runs on a stock
 * and a patched server.  docs/design.md has the contract.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HOOK_API_H
#define CSB_HOOK_API_H

#include "storage/buf_internals.h"

#define SWEEP_API_VERSION 1

typedef struct SweepRoutine
{
	const char *name;
	const volatile bool *enabled;
	BufferDesc *(*find_victim) (void);
	int			(*report_progress) (int buf_id, uint32 *complete_passes,
									uint32 *num_buf_alloc);
} SweepRoutine;

/* StrategyRegisterSweep(), which has to be found with dlsym() */
typedef const char *(*RegisterSweepFunction) (int api_version,
											  const SweepRoutine *routine);

#ifdef BUFFER_SWEEP_API_VERSION
#define SAME_MEMBER(m) (offsetof(SweepRoutine, m) == offsetof(BufferSweepRoutine, m))

StaticAssertDecl(BUFFER_SWEEP_API_VERSION == SWEEP_API_VERSION &&
				 sizeof(SweepRoutine) == sizeof(BufferSweepRoutine) &&
				 SAME_MEMBER(name) && SAME_MEMBER(enabled) &&
				 SAME_MEMBER(find_victim) && SAME_MEMBER(report_progress),
				 "the server was patched for another version of the buffer sweep API");
#endif

#endif							/* CSB_HOOK_API_H */
