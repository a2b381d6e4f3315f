// How often the transcripts have each word.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "data/data-dir.h"

namespace doppio::fit {

using WordCounts = std::map<std::string, int64_t>;

WordCounts CountWords(std::span<data::DataDir* const> data);

}  // namespace doppio::fit
