/*-------------------------------------------------------------------------
 *
 * compat.h
 *	  Differences between the supported PostgreSQL major versions.
 *
 * The rest of the code is written for the newest.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_COMPAT_H
#define CSB_COMPAT_H

#if PG_VERSION_NUM >= 180000

#define CSB_MODULE_MAGIC(modname, modversion) \
	PG_MODULE_MAGIC_EXT(.name = modname, .version = modversion)

#else

#define CSB_MODULE_MAGIC(modname, modversion) PG_MODULE_MAGIC
#define MyProcNumber (MyProc->pgprocno)

extern PGDLLEXPORT void _PG_init(void);

#endif

#endif							/* CSB_COMPAT_H */
