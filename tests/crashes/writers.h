// The kinds of writer, each with old files in "out" that it replaces.
#pragma once

#include <map>
#include <set>

#include "crashes/tracer.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {

using Files = std::map<std::string, std::string>;

struct Writing {
  std::string name;
  std::string before;   // Makes the old files, in "out".
  std::string command;  // Replaces them with others.
};

inline void PrintTo(const Writing& writing, std::ostream* out) { *out << writing.command; }

std::vector<Writing> Writings();

// Without hidden files, and what is only about a run of nnet3-fit and so changes as that goes.
Files ResultsIn(const std::string& folder);
std::optional<std::string> ContentOf(const Files& files, const std::string& name);

// Half are among the calls that change names, where the danger is. The others are anywhere near the writing.
// DOPPIO_KILLS sets how many, and 100 is the thorough setting.
std::set<size_t> ChooseMoments(const std::vector<FileCall>& calls);

class Writers : public ::testing::TestWithParam<Writing> {
 protected:
  Writers();

  void Reset() const;
  void ExpectEachFileOldOrNew(const Files& now) const;

  Workspace work_;
  Files old_;
  Files new_;
};

}  // namespace doppio::testing
