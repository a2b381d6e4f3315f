// Component types by name.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "nnet3/component/component-type.h"

namespace doppio {

std::span<const ComponentFactory> ComponentTypes();

// For a program with types of its own. Call it before any other thread uses the library.
void RegisterComponentType(const ComponentFactory& factory);

// From a line with a `type` key.
std::unique_ptr<Component> MakeComponent(const ConfigLine& line, ParameterRandom& random);

std::unique_ptr<Component> ReadComponent(Reader& in);

// The type's section of the reference page.
std::string ReferenceOf(std::string_view type);

}  // namespace doppio
