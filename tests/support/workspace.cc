#include "support/workspace.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace doppio::testing {
namespace {

namespace fs = std::filesystem;

std::string Slurp(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot read {}", path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

CommandResult Checked(std::string_view command, CommandResult result) {
  if (result.status != 0) Fail("exit status {} from: {}\n{}", result.status, command, result.err);
  return result;
}

}  // namespace

std::vector<std::string> CommandResult::Errors() const {
  std::vector<std::string> errors;
  for (const std::string_view line : Split(err, '\n')) {
    if (line.starts_with("ERROR")) errors.emplace_back(line);
  }
  return errors;
}

Workspace::Workspace() : root_((fs::temp_directory_path() / "doppio-test-XXXXXX").string()) {
  if (mkdtemp(root_.data()) == nullptr) Fail("cannot make {}: {}", root_, SystemReason());
  fs::create_directory(Path(""));
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Workspace::Path(std::string_view name) const { return fmt::format("{}/files/{}", root_, name); }

std::string Workspace::Write(std::string_view name, std::string_view content) const {
  std::string path = Path(name);
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string Workspace::Read(std::string_view name) const { return Slurp(Path(name)); }

bool Workspace::Exists(std::string_view name) const { return fs::exists(Path(name)); }

std::vector<std::string> Workspace::List() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(Path(""))) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

CommandResult Workspace::Execute(std::string_view bin_dir, std::string_view command) const {
  const std::string line =
      fmt::format("cd {} && PATH={}:\"$PATH\" bash -e -o pipefail -c {} </dev/null >../out 2>../err",
                  ShellQuote(Path("")), ShellQuote(bin_dir), ShellQuote(command));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), Slurp(root_ + "/out"),
          Slurp(root_ + "/err")};
}

CommandResult Workspace::Try(std::string_view command) const {
  if (const char* emulated = std::getenv("DOPPIO_EMULATED_BIN")) return Execute(emulated, command);
  return Execute((fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin").string(), command);
}

CommandResult Workspace::Run(std::string_view command) const { return Checked(command, Try(command)); }

CommandResult Workspace::RunKaldi(std::string_view command) const {
  const char* bin_dir = std::getenv("DOPPIO_KALDI_BIN");
  if (bin_dir == nullptr) Fail("DOPPIO_KALDI_BIN is not set; run these tests with 'make test-oracle'");
  return Checked(command, Execute(bin_dir, fmt::format("export OPENBLAS_NUM_THREADS=1; {}", command)));
}

std::string SourcePath(std::string_view relative) { return fmt::format("{}/{}", DOPPIO_SOURCE_DIR, relative); }

std::string SharedPath(std::string_view relative) {
  const char* chosen = std::getenv("DOPPIO_SHARED");
  const std::string path = fmt::format("{}/{}", chosen != nullptr ? chosen : SourcePath("../shared"), relative);
  return fs::exists(path) ? path : "";
}

}  // namespace doppio::testing
