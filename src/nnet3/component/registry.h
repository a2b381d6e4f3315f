// Component types by name.
#pragma once

#include <memory>
#include <span>

#include "nnet3/component/component-type.h"

namespace doppio {

std::span<const ComponentFactory> ComponentTypes();

// From a line with a `type` key.
std::unique_ptr<Component> MakeComponent(const ConfigLine& line, ParameterRandom& random);

std::unique_ptr<Component> ReadComponent(Reader& in);

}  // namespace doppio
