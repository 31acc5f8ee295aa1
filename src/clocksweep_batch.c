/*-------------------------------------------------------------------------
 *
 * clocksweep_batch.c
 *	  Module initialization.
 *
 * The idea of claiming clock sweep ticks in batches is Jim Mlodgenski's and
 * Greg Burd's.  See docs/design.md for an overview.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "clock.h"
#include "compat.h"
#include "fmgr.h"
#include "hooks.h"
#include "numa/topology.h"
#include "settings.h"
#include "sweep/sweep.h"

CSB_MODULE_MAGIC("clocksweep_batch", "1.4");

static void
assign_enabled(bool newval, void *extra)
{
	if (!csb_have_sweep)
		return;

	csb_switch_hands(newval);

	/* Probation is in use only while our sweep is. */
	csb_switch_probation(csb_probation != PROBATION_OFF);
}

static void
assign_probation(int newval, void *extra)
{
	if (csb_have_sweep)
		csb_switch_probation(newval != PROBATION_OFF);
}

static void
assign_batch_size(int newval, void *extra)
{
	csb_set_batch_size(newval);
}

static void
assign_max_sweep_ticks(int newval, void *extra)
{
	csb_bound_is_changing();
}

void
_PG_init(void)
{
	static const SettingHooks setting_hooks = {
		.enabled = assign_enabled,
		.batch_size = assign_batch_size,
		.max_sweep_ticks = assign_max_sweep_ticks,
		.probation = assign_probation,
	};

	csb_detect_topology();
	csb_define_settings(&setting_hooks);
	if (csb_preloaded)
		csb_install_hooks();
}
