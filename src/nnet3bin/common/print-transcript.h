#pragma once

#include <cstdio>
#include <span>
#include <string_view>

#include "base/message.h"
#include "wfst/symbol-table.h"

namespace doppio::nnet3bin {

// Prints "key word word " on standard error, without the prefix of a log line, as Kaldi's decoders do.
inline void PrintTranscript(std::string_view key, std::span<const int32_t> ids, const wfst::SymbolTable& words) {
  std::fputs(fmt::format("{} {}{}\n", key, words.Spell(ids), ids.empty() ? "" : " ").c_str(), stderr);
}

}  // namespace doppio::nnet3bin
