#pragma once

#include <optional>
#include <string>

#include "base/function-ref.h"
#include "io/matrix.h"
#include "io/tally.h"

namespace doppio {

// Turns an utterance's input, which is not empty, into scaled log-likelihoods with a column for each pdf. If it returns
// nothing, it has told the tally why.
using Scorer = FunctionRef<std::optional<Matrix>(const std::string& key, const Matrix& input, Tally& tally)>;

}  // namespace doppio
