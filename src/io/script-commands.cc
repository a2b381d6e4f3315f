#include "io/script-commands.h"

#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace doppio {

void CheckCommandIsAllowed(const ScriptLine& line) {
  const char* variable = std::getenv("DOPPIO_SCRIPT_COMMANDS");
  const std::string_view setting = variable != nullptr ? variable : "yes";
  if (setting != "yes" && setting != "no")
    Fail("DOPPIO_SCRIPT_COMMANDS is '{}', but must be yes or no", Printable(setting));
  if (setting == "no" && line.file.find('|') != std::string::npos) {
    Fail("{}: key '{}' has a '|', and DOPPIO_SCRIPT_COMMANDS=no forbids commands in script files", line.location,
         Printable(line.key));
  }
}

}  // namespace doppio
