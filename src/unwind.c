// The calls into R that may jump, for an interrupt or an error. A jump must not
// cross Rust's frames, so it is held here, and R resumes it after Rust returns.

#include "unwind.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

static SEXP held_jump = NULL;

void smelt_init_unwind(void) {
  held_jump = R_MakeUnwindCont();
  R_PreserveObject(held_jump);
}

SEXP smelt_resume_unwind(SEXP arguments) {
  (void)arguments;
  R_ContinueUnwind(held_jump);
  return R_NilValue;
}

static void hold(void *landing, Rboolean jumping) {
  if (jumping) longjmp(*(jmp_buf *)landing, 1);
}

// Returns NULL if the body jumped.
static SEXP guarded(SEXP (*body)(void *), void *data) {
  jmp_buf landing;
  if (setjmp(landing)) return NULL;
  SEXP result = R_UnwindProtect(body, data, hold, &landing, held_jump);
  // The token would otherwise keep the result alive, and make it look shared.
  SETCAR(held_jump, R_NilValue);
  return result;
}

typedef struct {
  SEXP tick;
  double progress;
} Poll;

static SEXP poll_body(void *data) {
  const Poll *poll = data;
  R_CheckUserInterrupt();
  if (poll->tick != R_NilValue) {
    SEXP progress = PROTECT(Rf_ScalarReal(poll->progress));
    SEXP call = PROTECT(Rf_lang2(poll->tick, progress));
    Rf_eval(call, R_GlobalEnv);
    UNPROTECT(2);
  }
  return R_NilValue;
}

// Checks for an interrupt and reports progress. Returns whether to go on.
bool smelt_poll(SEXP tick, double progress) {
  Poll poll = {tick, progress};
  return guarded(poll_body, &poll) != NULL;
}

static SEXP expand_body(void *vector) {
  (void)DATAPTR_RO((SEXP)vector);
  return R_NilValue;
}

// The elements of a vector. A compact one, such as 1:n, is expanded first.
const void *smelt_data(SEXP vector) {
  if (ALTREP(vector) && guarded(expand_body, vector) == NULL) return NULL;
  return DATAPTR_RO(vector);
}

typedef struct {
  SEXP list;
  R_xlen_t index;
} Item;

static SEXP item_body(void *data) {
  const Item *item = data;
  return VECTOR_ELT(item->list, item->index);
}

// An element of a list, which the list protects. A lazy list runs code to make it.
SEXP smelt_item(SEXP list, R_xlen_t index) {
  Item item = {list, index};
  return ALTREP(list) ? guarded(item_body, &item) : VECTOR_ELT(list, index);
}

typedef struct {
  SEXPTYPE type;
  R_xlen_t length;
} Request;

static SEXP allocate_body(void *data) {
  const Request *request = data;
  return Rf_allocVector(request->type, request->length);
}

// Faulting in small pages takes longer than most steps take to fill them.
static void prefer_huge_pages(void *start, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const uintptr_t huge = (uintptr_t)1 << 21;
  uintptr_t first = ((uintptr_t)start + huge - 1) & ~(huge - 1);
  uintptr_t end = ((uintptr_t)start + bytes) & ~(huge - 1);
  if (first < end) madvise((void *)first, end - first, MADV_HUGEPAGE);
#else
  (void)start;
  (void)bytes;
#endif
}

static void *elements_to_fill(SEXP vector) {
  int type = TYPEOF(vector);
  size_t element = type == REALSXP ? sizeof(double) : type == INTSXP ? sizeof(int) : 1;
  void *data = type == REALSXP ? (void *)REAL(vector) : type == INTSXP ? (void *)INTEGER(vector) : RAW(vector);
  prefer_huge_pages(data, element * (size_t)XLENGTH(vector));
  return data;
}

// A new double, integer or raw vector, whose elements `data` is set to.
SEXP smelt_allocate(SEXPTYPE type, R_xlen_t length, void **data) {
  Request request = {type, length};
  SEXP vector = guarded(allocate_body, &request);
  if (vector != NULL) *data = elements_to_fill(vector);
  return vector;
}

typedef struct {
  SEXPTYPE type;
  const R_xlen_t *lengths;
  R_xlen_t count;
  void **data;
} ListRequest;

static SEXP allocate_list_body(void *data) {
  const ListRequest *request = data;
  SEXP list = PROTECT(Rf_allocVector(VECSXP, request->count));
  for (R_xlen_t index = 0; index < request->count; index++) {
    SET_VECTOR_ELT(list, index, Rf_allocVector(request->type, request->lengths[index]));
    request->data[index] = elements_to_fill(VECTOR_ELT(list, index));
  }
  UNPROTECT(1);
  return list;
}

// A new list of `count` such vectors. Each of `data` is set to the elements of one.
SEXP smelt_allocate_list(SEXPTYPE type, const R_xlen_t *lengths, R_xlen_t count, void **data) {
  ListRequest request = {type, lengths, count, data};
  return guarded(allocate_list_body, &request);
}
