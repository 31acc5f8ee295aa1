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

#include <dlfcn.h>

#include "buffer.h"

/* The versions differ only in how a victim is returned; see buffer_try_take(). */
#if PG_VERSION_NUM >= 190000
#define SWEEP_API_VERSION 2
#else
#define SWEEP_API_VERSION 1
#endif

typedef struct SweepRoutine
{
	const char *name;
	const volatile bool *enabled;
	BufferDesc *(*find_victim) (void);
	int			(*report_progress) (int buf_id, uint32 *complete_passes,
									uint32 *num_buf_alloc);
} SweepRoutine;

/* The type of StrategyRegisterSweep() */
typedef const char *(*RegisterSweepFunction) (int api_version,
											  const SweepRoutine *routine);

/*
 * Return StrategyRegisterSweep(), or NULL if the server is not patched.  With a
 * plain reference to it, a stock server would fail to load us.
 */
static inline RegisterSweepFunction
find_sweep_hook(void)
{
	return (RegisterSweepFunction) dlsym(RTLD_DEFAULT, "StrategyRegisterSweep");
}

#ifdef BUFFER_SWEEP_API_VERSION
#define SAME_MEMBER(m) (offsetof(SweepRoutine, m) == offsetof(BufferSweepRoutine, m))

StaticAssertDecl(BUFFER_SWEEP_API_VERSION == SWEEP_API_VERSION &&
				 sizeof(SweepRoutine) == sizeof(BufferSweepRoutine) &&
				 SAME_MEMBER(name) && SAME_MEMBER(enabled) &&
				 SAME_MEMBER(find_victim) && SAME_MEMBER(report_progress),
				 "the server was patched for another version of the buffer sweep API");
#endif

#endif							/* CSB_HOOK_API_H */
