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

/* Where tests can stop a process; nothing without --enable-injection-points */
#if PG_VERSION_NUM >= 180000
#include "utils/injection_point.h"
#define CSB_INJECTION_POINT(name) INJECTION_POINT(name, NULL)
#elif PG_VERSION_NUM >= 170000
#include "utils/injection_point.h"
#define CSB_INJECTION_POINT(name) INJECTION_POINT(name)
#else
#define CSB_INJECTION_POINT(name) ((void) 0)
#endif

#if PG_VERSION_NUM >= 180000
#define CSB_MODULE_MAGIC(modname, modversion) \
	PG_MODULE_MAGIC_EXT(.name = modname, .version = modversion)
#else
#define CSB_MODULE_MAGIC(modname, modversion) PG_MODULE_MAGIC
#endif

/*
 * For the variables that each search uses.  Knowing that one is in this library,
 * the compiler reads it directly, and needs no register for its address.
 */
#define CSB_LOCAL __attribute__((visibility("hidden")))

/* From 17 on, an extension can give its waits a name. */
#if PG_VERSION_NUM >= 170000
#define CSB_WAIT_EVENT(name) WaitEventExtensionNew(name)
#else
#define CSB_WAIT_EVENT(name) PG_WAIT_EXTENSION
#endif

/* From 19 on, an empty buffer waits for the hand like any other. */
#define SERVER_HAS_FREELIST (PG_VERSION_NUM < 190000)

#if PG_VERSION_NUM < 190000
#define PG_SIG_IGN SIG_IGN
#endif

#if PG_VERSION_NUM < 170000
#define MyProcNumber (MyProc->pgprocno)
#endif

#if PG_VERSION_NUM >= 160000
#define CSB_DIRECT_IO ((io_direct_flags & IO_DIRECT_DATA) != 0)
#define CSB_GET_GUC_VARIABLES(count) get_guc_variables(count)
#else
#define CSB_DIRECT_IO false
#define CSB_GET_GUC_VARIABLES(count) (*(count) = GetNumConfigOptions(), get_guc_variables())
#endif

#if PG_VERSION_NUM < 160000
#define RelationMapFilenumberToOid RelationMapFilenodeToOid
extern PGDLLEXPORT void _PG_init(void);
#endif

#endif							/* CSB_COMPAT_H */
