#ifndef SMELT_UNWIND_H
#define SMELT_UNWIND_H

#include <Rinternals.h>

void smelt_init_unwind(void);
SEXP smelt_resume_unwind(SEXP arguments);

#endif
