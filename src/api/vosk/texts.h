// Results in the exact layout of Vosk's, since some programs cut them apart by position, and grammars in its form.
#pragma once

#include <string>
#include <vector>

#include "api/doppio.h"

namespace doppio::api::vosk {

struct Format {
  bool words = false;
  bool partial_words = false;
  bool alternatives = false;
  bool nlsml = false;
  double offset = 0;  // Added to all times.
};

std::string ResultText(const DoppioResult& result, const Format& format);
std::string PartialText(const DoppioResult& result, const Format& format);

// For when no utterance is in progress.
std::string EmptyText(const Format& format);

// From a JSON array of strings.
std::vector<std::string> ParseGrammar(const char* text);

}  // namespace doppio::api::vosk
