// A component's line in nnet3-info. Scripts parse it, so Kaldi's types show Kaldi's items in Kaldi's order.
#pragma once

#include <string>

#include "nnet3/component/component.h"
#include "nnet3/component/fields.h"

namespace doppio::nnet3 {

// `fields` is the component's declaration, and `state` its DescribeState.
std::string FormatInfoLine(const Component& component, const Fields& fields, const std::string& state);

}  // namespace doppio::nnet3
