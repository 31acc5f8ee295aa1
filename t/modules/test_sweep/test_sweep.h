/* What the files of this module share */
#ifndef TEST_SWEEP_H
#define TEST_SWEEP_H

#include "compat.h"
#include "shared.h"
#include "storage/buf_internals.h"

extern Buffer choose_victim(void);
extern SweepShared *find_shared(void);

#endif							/* TEST_SWEEP_H */
