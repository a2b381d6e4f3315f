#include "support/outcomes.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace doppio::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kResult = "result";

// Every name in the workspace, hidden ones too, with a digest of its content. Huge files are known by their size.
std::map<std::string, size_t> Snapshot(const Workspace& work) {
  constexpr size_t kHuge = size_t{1} << 24;
  std::map<std::string, size_t> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(work.Path(""))) {
    const std::string name = entry.path().lexically_relative(work.Path(""));
    const size_t size = entry.is_regular_file() ? entry.file_size() : 0;
    files[name] = size == 0 || size > kHuge ? size : std::hash<std::string>()(work.Read(name));
  }
  return files;
}

bool IsPlainText(std::string_view text) {
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0 || (static_cast<unsigned char>(text[0]) < ' ' && text[0] != '\n' && text[0] != '\t')) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::vector<std::string> LinesStarting(std::string_view text, std::string_view start) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with(start)) lines.emplace_back(line);
  }
  return lines;
}

void ExpectOneError(const CommandResult& result, std::string_view start, const Facts& facts) {
  constexpr size_t kLongestMessage = 1000;
  EXPECT_TRUE((result.status >= 1 && result.status <= 127) || result.status == 255) << "exit status " << result.status;
  EXPECT_TRUE(IsPlainText(result.err));
  for (const char* noise : {"Usage:", "Options:", "terminate called", "Assertion", "Sanitizer", "std::", "\\x00"}) {
    EXPECT_THAT(result.err, Not(HasSubstr(noise)));
  }
  const std::vector<std::string> errors = LinesStarting(result.err, start);
  ASSERT_EQ(errors.size(), 1U) << result.err;
  EXPECT_LT(errors[0].size(), kLongestMessage);
  for (const std::string& fact : facts) EXPECT_THAT(errors[0], HasSubstr(fact));
}

CommandResult Refused(const Workspace& work, std::string_view start, std::string_view command, const Facts& facts) {
  SCOPED_TRACE(command);
  const auto attempt = [&] {
    const std::map<std::string, size_t> before = Snapshot(work);
    CommandResult result = work.Try(fmt::format("ulimit -t 60; {}", command));  // A loop without end gets a signal.
    EXPECT_EQ(Snapshot(work), before) << "files have changed";
    return result;
  };
  const bool is_new = command.find(kResult) != std::string_view::npos && !work.Exists(kResult);
  CommandResult result = attempt();
  ExpectOneError(result, start, facts);
  if (is_new) {
    fs::remove_all(work.Path(kResult));
    work.Write(kResult, "what an earlier run wrote");
    EXPECT_EQ(attempt().status, result.status);
    fs::remove_all(work.Path(kResult));
  }
  return result;
}

}  // namespace

CommandResult ExpectRefusal(const Workspace& work, std::string_view command, const Facts& facts) {
  return Refused(work, "ERROR", command, facts);
}

CommandResult ExpectRefusalBy(const Workspace& work, std::string_view tool, std::string_view command,
                              const Facts& facts) {
  return Refused(work, fmt::format("ERROR ({})", tool), command, facts);
}

Success Succeed(const Workspace& work, std::string_view command) {
  const CommandResult run = work.Try(command);
  EXPECT_EQ(run.status, 0) << command << "\n" << run.err;
  Success success{work.Exists(kResult) ? work.Read(kResult) : "", run.err};
  EXPECT_TRUE(run.status != 0 || !success.result.empty()) << "no result from: " << command;
  fs::remove(work.Path(kResult));
  return success;
}

void ExpectSameAsClean(const Workspace& work, std::string_view clean_command, std::string_view command) {
  const Success clean = Succeed(work, clean_command);
  const Success other = Succeed(work, command);
  EXPECT_TRUE(other.result == clean.result) << "another result from: " << command;
  EXPECT_THAT(LinesStarting(other.err, "WARNING"), ::testing::IsEmpty()) << command;
}

void ExpectWarning(std::string_view err, const Facts& facts) {
  std::vector<std::string> warnings = LinesStarting(err, "WARNING");
  std::erase_if(warnings, [&](const std::string& line) {
    const std::string text = line.substr(line.find(") "));  // The prefix has digits and names of its own.
    return std::any_of(facts.begin(), facts.end(),
                       [&](const std::string& fact) { return text.find(fact) == std::string::npos; });
  });
  EXPECT_EQ(warnings.size(), 1U) << "warnings with: " << Join(facts, " | ") << "\n" << err;
}

std::string Capped(std::string_view command) { return fmt::format("ulimit -v 1000000 -t 10; {}", command); }

bool CanCapMemory() {
  return dlsym(RTLD_DEFAULT, "__asan_init") == nullptr && dlsym(RTLD_DEFAULT, "__tsan_init") == nullptr;
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at == std::string::npos) Fail("the text has no '{}'", Printable(from));
  for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
  return text;
}

std::string WithCrLf(const std::string& text) { return Replaced(text, "\n", "\r\n"); }

std::string WithBom(const std::string& text) { return "\xEF\xBB\xBF" + text; }

std::string AsUtf16(std::string_view ascii) {
  std::string wide = "\xFF\xFE";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

}  // namespace doppio::testing
