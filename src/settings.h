/*-------------------------------------------------------------------------
 *
 * settings.h
 *	  The values of our settings.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SETTINGS_H
#define CSB_SETTINGS_H

#include "utils/guc.h"

#define MAX_BATCH_SIZE		1024

typedef enum ProbationMode
{
	PROBATION_OFF,
	PROBATION_AUTO,
	PROBATION_ON,
} ProbationMode;

/* What the rest of the library wants to have called when a setting changes */
typedef struct SettingHooks
{
	GucBoolAssignHook enabled;
	GucIntAssignHook batch_size;
	GucIntAssignHook max_sweep_ticks;
	GucEnumAssignHook probation;
} SettingHooks;

extern bool csb_enabled;
extern int	csb_batch_size;
extern int	csb_max_sweep_ticks;
extern bool csb_abandon_at_xact_end;
extern bool csb_adaptive;
extern int	csb_probation;
extern bool csb_advisor;
extern bool csb_numa_interleave;
extern bool csb_prefault;

/* Is the library in shared_preload_libraries? */
extern bool csb_preloaded;

/* Was the advisor on at start-up?  If not, there is no worker to turn on. */
extern bool csb_advisor_at_start;

extern void csb_define_settings(const SettingHooks *hooks);

#endif							/* CSB_SETTINGS_H */
