#include <fmt/core.h>

#include "nnet3/component/registry.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3ComponentHelp(CommandLine& cli) {
  cli.Usage("Prints the config keys of one component type, or of all, as Markdown.",
            "nnet3-component-help TdnnComponent");
  const std::vector<std::string> args = cli.ParseBetween(0, 1, "[<type>]");
  if (!args.empty()) return fmt::print("{}", ReferenceOf(args[0]));
  for (const ComponentFactory& factory : ComponentTypes()) fmt::print("\n{}", ReferenceOf(factory.type));
}

}  // namespace doppio::nnet3bin
