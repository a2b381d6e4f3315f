// The outcomes that a tool may have on unclean input: the clean result, perhaps with a warning, or one clear error.
//
// A command's result is the file "result" in the workspace. Facts are pieces of text that one message must all contain.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/workspace.h"

namespace doppio::testing {

using Facts = std::vector<std::string>;

// The command must end by itself with one ERROR line that has the facts, with no usage text, crash report or binary
// junk, and with every file of the workspace as it was. If it names "result", it is also tried over an old one.
CommandResult ExpectRefusal(const Workspace& work, std::string_view command, const Facts& facts);

// The same for a command in which other tools may fail too: only this tool's errors are counted.
CommandResult ExpectRefusalBy(const Workspace& work, std::string_view tool, std::string_view command,
                              const Facts& facts);

struct Success {
  std::string result;  // The bytes of the file, which has been removed.
  std::string err;
};

// Runs a command that must succeed and write a result that is not empty.
Success Succeed(const Workspace& work, std::string_view command);

// The command must give the bytes that the clean one gives, with no warning.
void ExpectSameAsClean(const Workspace& work, std::string_view clean_command, std::string_view command);

// Exactly one WARNING line of this standard error must have the facts.
void ExpectWarning(std::string_view err, const Facts& facts);

// The command with 1 GB of address space and 10 s of CPU time. A sanitizer cannot start so, and tests then skip.
std::string Capped(std::string_view command);
bool CanCapMemory();

// Text as other programs save it.
std::string Replaced(std::string text, std::string_view from, std::string_view to);
std::string WithCrLf(const std::string& text);
std::string WithBom(const std::string& text);
std::string AsUtf16(std::string_view ascii);

}  // namespace doppio::testing
