// What nearly every tool uses. It is precompiled.
#pragma once

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "io/file.h"
#include "io/table.h"
#include "nnet3bin/common/command-line.h"
#include "nnet3bin/common/map-table.h"
#include "nnet3bin/common/tally.h"
