/*-------------------------------------------------------------------------
 *
 * hooks.h
 *	  Attaching the library to the server.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HOOKS_H
#define CSB_HOOKS_H

extern void csb_install_hooks(void);

#endif							/* CSB_HOOKS_H */
