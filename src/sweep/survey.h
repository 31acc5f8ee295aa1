/*-------------------------------------------------------------------------
 *
 * survey.h
 *	  Looking for a victim away from the hand.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SURVEY_H
#define CSB_SURVEY_H

#include "buffer.h"

extern BufferDesc *csb_survey_pool(int most_looks, bool probation);
extern BufferDesc *csb_take_any_buffer(int first);

#endif							/* CSB_SURVEY_H */
