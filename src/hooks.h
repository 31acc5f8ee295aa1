/*-------------------------------------------------------------------------
 *
 * hooks.h
 *	  Every place where the server calls us.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HOOKS_H
#define CSB_HOOKS_H

extern void csb_install_hooks(void);
extern const char *csb_inactive_reason(void);

extern void csb_assign_enabled(bool newval, void *extra);
extern void csb_assign_batch_size(int newval, void *extra);

#endif							/* CSB_HOOKS_H */
