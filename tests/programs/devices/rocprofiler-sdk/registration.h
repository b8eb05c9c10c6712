#include "rocprofiler.h"
