/* What the files of this module share */
#ifndef TEST_SWEEP_H
#define TEST_SWEEP_H

#include "compat.h"
#include "pool.h"
#include "sweep/slots.h"

extern void *find_struct(const char *name, Size size);
extern ClockShared *find_clock(void);
extern SweepShared *find_shared(void);

#endif							/* TEST_SWEEP_H */
