/*-------------------------------------------------------------------------
 *
 * fake_clock.c
 *	  Set the wall clock back for one server, by LD_PRELOAD.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* It is an hour slow while the current directory has a file of this name. */
#define SWITCH_FILE "clock_is_back"

PGDLLEXPORT int
gettimeofday(struct timeval *now, void *zone)
{
	int			saved_errno = errno;
	struct timespec real;

	clock_gettime(CLOCK_REALTIME, &real);
	now->tv_sec = real.tv_sec - (access(SWITCH_FILE, F_OK) == 0 ? 3600 : 0);
	now->tv_usec = real.tv_nsec / 1000;
	errno = saved_errno;
	return 0;
}
