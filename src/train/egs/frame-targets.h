// The targets of frame-level examples: class posteriors, or matrices.
#pragma once

#include "io/table-values.h"
#include "train/egs/splitter.h"
#include "train/example.h"

namespace doppio::train {

// Labels are sorted, repeated ones added up and those of weight 0 left out.
io::SparseMatrix ToSparse(const io::Posterior& posterior, int32_t num_pdfs);

// The entry "output" of a chunk, for the subsampling factor.
NnetIo CutTargets(const io::SparseMatrix& labels, const Chunk& chunk, int32_t factor);
NnetIo CutTargets(const Matrix& targets, const Chunk& chunk, int32_t factor);

}  // namespace doppio::train
