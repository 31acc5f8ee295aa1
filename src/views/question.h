/*-------------------------------------------------------------------------
 *
 * question.h
 *	  What the functions of the report are asked.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_QUESTION_H
#define CSB_QUESTION_H

#include "fmgr.h"
#include "report/report.h"

extern void csb_form_question(FunctionCallInfo fcinfo, Question *question);

#endif							/* CSB_QUESTION_H */
