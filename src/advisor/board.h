/*-------------------------------------------------------------------------
 *
 * board.h
 *	  The shared memory in which the worker posts its results.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_BOARD_H
#define CSB_BOARD_H

#include "advisor/advisor.h"

extern bool csb_board_exists(void);
extern void csb_worker_is_watching(bool watching);
extern bool csb_worker_has_started(void);
extern uint32 csb_fetch_tally(Tally *tally, IoCounts *last_io);
extern void csb_post_tally(uint32 resets, const Tally *tally, const IoCounts *last_io);
extern void csb_post_look(const Look *look, Verdict verdict);

#endif							/* CSB_BOARD_H */
