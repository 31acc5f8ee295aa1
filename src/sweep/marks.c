/*-------------------------------------------------------------------------
 *
 * marks.c
 *	  The memory in which the sweep leaves marks for the advisor.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "sweep/sweep.h"

volatile SweepMark *csb_marks = NULL;

void
csb_request_marks(void)
{
	RequestAddinShmemSpace(NBuffers * sizeof(SweepMark));
}

void
csb_create_marks(void)
{
	bool		found;
	SweepMark  *marks = ShmemInitStruct("clocksweep_batch marks", NBuffers * sizeof(SweepMark), &found);

	memset(marks, 0, NBuffers * sizeof(SweepMark));
	csb_marks = marks;
}
