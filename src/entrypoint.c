#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#include "unwind.h"

void R_init_smelt_extendr(DllInfo *dll);
void register_extendr_panic_hook(void);

static const R_ExternalMethodDef external_methods[] = {
    {"smelt_resume_unwind", (DL_FUNC)&smelt_resume_unwind, 0},
    {NULL, NULL, 0}};

// Calling into the static library here also keeps the linker from dropping it.
void R_init_smelt(DllInfo *dll) {
  smelt_init_unwind();
  R_registerRoutines(dll, NULL, NULL, NULL, external_methods);
  R_useDynamicSymbols(dll, FALSE);
  register_extendr_panic_hook();
  R_init_smelt_extendr(dll);
}
