#pragma once

#include "io/script.h"

namespace doppio {

// For data from others: with DOPPIO_SCRIPT_COMMANDS=no in the environment, a line that could run a command is an Error.
// Commands on the command line are the user's own, and still run.
void CheckCommandIsAllowed(const ScriptLine& line);

}  // namespace doppio
