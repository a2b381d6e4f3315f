#include "io/reader.h"
