// A scratch folder in which tests run the real tools.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doppio::testing {

struct CommandResult {
  int status = 0;
  std::string out;
  std::string err;

  // The lines of standard error that begin with "ERROR".
  std::vector<std::string> Errors() const;
};

class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::string Path(std::string_view name) const;
  std::string Write(std::string_view name, std::string_view content) const;  // Returns the path.
  std::string Read(std::string_view name) const;
  bool Exists(std::string_view name) const;
  std::vector<std::string> List() const;

  // Runs a bash command in the folder, with Doppio's tools first on the PATH.
  CommandResult Try(std::string_view command) const;

  // The same, but a non-zero exit status throws, which fails the test and shows standard error.
  CommandResult Run(std::string_view command) const;

  // As Run, with Kaldi's binaries from $DOPPIO_KALDI_BIN in place of ours. For tests/oracle.
  CommandResult RunKaldi(std::string_view command) const;

 private:
  CommandResult Execute(std::string_view bin_dir, std::string_view command) const;

  std::string root_;
};

// A path inside the source tree.
std::string SourcePath(std::string_view relative);

// A path inside the folder of reference data: $DOPPIO_SHARED, else "shared" beside the source tree. Empty if it does
// not exist, and a test that needs it then calls GTEST_SKIP.
std::string SharedPath(std::string_view relative);

}  // namespace doppio::testing
