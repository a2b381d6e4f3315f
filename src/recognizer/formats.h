// An utterance's result as lines of text. Times are the recording's.
#pragma once

#include <string>

#include "data/data-dir.h"
#include "recognizer/result.h"

namespace doppio::recognizer {

std::string ToTextLine(const data::Utterance& utterance, const Result& result);
std::string ToCtm(const data::Utterance& utterance, const Result& result);
std::string ToJson(const data::Utterance& utterance, const Result& result);

}  // namespace doppio::recognizer
