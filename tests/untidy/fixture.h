// What people really bring: audio of any kind, text as it is written, and files that change under a run.
#pragma once

#include <string>

#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {

class Untidy : public ::testing::Test {
 protected:
  Untidy() { WriteToneCorpus(work_, "train", 60, 1); }

  // Returns standard error.
  std::string Fit(const std::string& arguments) const { return work_.Run(kFitTones + arguments).err; }
  void Train() const { Fit("--num-epochs=15 train model"); }

  // Without the id.
  std::string Words(const std::string& command) const {
    const std::string line = work_.Run(command).out;
    return std::string(Trim(std::string_view(line).substr(line.find_first_of(" \n"))));
  }

  std::string Refusal(const std::string& command) const {
    const CommandResult result = work_.Try(command);
    EXPECT_NE(result.status, 0) << command;
    return result.Errors().size() == 1 ? result.Errors()[0] : "not one error: " + result.err;
  }

  Workspace work_;
};

}  // namespace doppio::testing
